"""A run's story in plain sentences: why it fired when it did, from which file, and how it ended."""

import difflib
import time
from collections.abc import Iterator

import msgspec

from px0.durations import spell
from px0.errors import NotFoundError
from px0.ops import logs
from px0.ops import runs as records
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.phrasing import counted
from px0.run.runfiles import Kept
from px0.state import runs
from px0.state.runs import FAILURES, Cause, Run, Status

_ERROR_LINES = 10


class Explanation(msgspec.Struct):
    run: RunRow
    sentences: list[str]
    last_errors: list[str]
    changes_since_success: str | None
    """A diff of the workflow's file from the version that had last succeeded."""


def why(access: Access, reference: str) -> Explanation:
    run = records.find(access, reference)
    sentences = [
        _cause(access, run),
        *_timing(access, run),
        *_version(access, run),
        *_ending(run),
        *_sequel(access, run),
    ]
    errors = b""
    if run.status in FAILURES:
        errors = logs.read(run, Kept.STDERR, lines=_ERROR_LINES) or logs.read(run, lines=_ERROR_LINES)
    last_errors = [line[-500:] for line in errors.decode(errors="replace").splitlines()][-_ERROR_LINES:]
    return Explanation(records.row_of(run), sentences, last_errors, _changes(access, run))


def _local(instant: float) -> str:
    return time.strftime("%a %Y-%m-%d %H:%M:%S %Z", time.localtime(instant))


def _cause(access: Access, run: Run) -> str:
    notes, subject, when = run.notes, f"Run {run.id} of {run.workflow}", _local(run.due_at)

    def its(noun: str) -> str:
        return counted(notes["items"], noun) if notes.get("items") else f"{noun}s"

    match Cause(run.trigger):
        case Cause.SCHEDULE:
            return f"{subject} was due on {when} by its schedule" + (
                f", {notes['timing']}." if "timing" in notes else "."
            )
        case Cause.WATCH:
            return f"{subject} fired on {when} because its watch had {its('new item')}."
        case Cause.FILES:
            return f"{subject} fired on {when} because of {its('new or changed file')}."
        case Cause.AFTER:
            upstream = runs.get(access.db, str(run.occurrence))
            how = f" of {upstream.workflow} ended as {upstream.status}" if upstream else " ended"
            return f"{subject} fired because run {run.occurrence}{how} on {when}."
        case Cause.START:
            return f"{subject} fired on {when}, its once for that boot of the machine."
        case Cause.WAKEUP:
            return f"{subject} fired on {when} because the machine woke."
    how = "with --scheduled" if notes.get("gated") else "by hand"
    again = f", as a rerun of {notes['rerun_of']}" if "rerun_of" in notes else ""
    return f"{subject} was started {how} on {_local(run.claimed_at)}{again}."


def _timing(access: Access, run: Run) -> Iterator[str]:
    notes = run.notes
    if run.late:
        slept = access.db.row("SELECT * FROM sleeps WHERE ? BETWEEN started_at - 60 AND ended_at", run.due_at)
        cause = (
            f"the machine slept for {spell(slept[1] - slept[0])}, until {_local(slept[1])}"
            if slept
            else "px0 was not ticking then, or could not load the file"
        )
        found_at = max(run.claimed_at, notes.get("merged_at", 0))
        yield f"It was found {spell(found_at - run.due_at)} late: {cause}."
    if run.missed:
        since = f", from {_local(notes['missed_since'])} on" if "missed_since" in notes else ""
        yield f"It also stands for {counted(run.missed, 'earlier fire')}{since}."
    if "held" in notes:
        yield f"It had to wait, because {notes['held']}."
    if run.started_at and run.trigger != Cause.MANUAL and run.status != Status.SKIPPED:
        punctual = "" if run.late or "held" in notes else "on time, "
        yield f"It started {punctual}{spell(max(0, run.started_at - run.due_at))} after it was due."


def _version(access: Access, run: Run) -> Iterator[str]:
    if not run.version:
        return
    used = f"It used version {run.version} of"
    try:
        entry = access.entry(run.workflow)
    except NotFoundError:
        yield f"{used} workflows/{run.workflow}.yaml, which is no longer there."
        return
    same_text = "SELECT 1 FROM catalog JOIN versions USING (source) WHERE id = ? AND versions.version = ?"
    if entry.version == run.version:
        yield f"{used} {entry.file}."
    elif entry.is_usable and access.db.value(same_text, run.workflow, run.version):
        yield f"{used} {entry.file}, whose override has changed since."
    else:
        yield f"{used} {entry.file}, which has changed since."


def _ending(run: Run) -> Iterator[str]:
    notes = run.notes
    took = spell(max(0, (run.ended_at or time.time()) - (run.started_at or run.claimed_at)))
    match Status(run.status):
        case Status.PENDING:
            yield (
                f"It is held ({run.reason}), because {run.detail}." if run.reason else "It is about to start."
            )
        case Status.RUNNING if notes.get("retry_at"):
            yield f"Attempt {run.attempts} failed, and the next is due on {_local(notes['retry_at'])}."
        case Status.RUNNING:
            yield f"It has been running for {took}" + (", and is stuck." if run.stuck else ".")
        case Status.SKIPPED:
            yield f"It was skipped ({run.reason}), because {run.detail}."
        case Status.SUCCESS:
            yield f"It succeeded after {took}." + (f" It {run.detail}." if run.detail else "")
        case Status.INTERRUPTED:
            job = (
                "Its job is still going, unsupervised."
                if run.open
                else "px0 does not run it again by itself."
            )
            yield f"It {run.detail}. {job}"
        case Status.TIMEOUT:
            yield f"It {run.detail}."
        case _:
            verdict = (
                "failed: it "
                if run.status == Status.FAILED and not (run.detail or "").startswith("failed")
                else ""
            )
            yield f"After {took} it {verdict}{(run.detail or run.status).rstrip('.')}."
    if run.attempts > 1:
        yield f"It made {run.attempts} attempts."
    if run.summary:
        yield f"Its summary: {run.summary}"
    if notes.get("denied"):
        yield f"The agent was denied these tools: {', '.join(notes['denied'])}."
    if "output" in notes:
        yield f"Its output is in {notes['output']}."


def _sequel(access: Access, run: Run) -> Iterator[str]:
    for kind, error, next_at in access.db.rows(
        "SELECT kind, error, next_at FROM deliveries WHERE run = ? AND error IS NOT NULL", run.id
    ):
        yield f"Its {kind} failed ({error})" + (
            f", and is tried again on {_local(next_at)}." if next_at else "."
        )


def _changes(access: Access, run: Run) -> str | None:
    versions = (run.notes.get("success_version"), run.version)
    old, new = (
        access.db.value("SELECT source FROM versions WHERE version = ?", version) for version in versions
    )
    if old is None or new is None or old == new:
        return None
    from px0.ops.inspection import masker_of

    lines = difflib.unified_diff(
        old.splitlines(), new.splitlines(), f"{versions[0]} (last success)", f"{run.version}", lineterm=""
    )
    return masker_of(access, run.workflow, (old, new)).text("\n".join(lines))
