"""Importing a crontab: a workflow for each job, and taking the jobs over from cron."""

import re
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path

import msgspec

from px0 import clock, doorbell
from px0.daemon import tracking
from px0.errors import Px0Error
from px0.files import write_atomically
from px0.history.changes import recording
from px0.installers.cronimport import jobs, sources
from px0.installers.cronimport.jobs import Conversion, StaysInCronError
from px0.installers.cronimport.lines import Job
from px0.installers.cronimport.times import NeverFiresError
from px0.masking import Masker
from px0.ops.access import Access
from px0.ops.status import is_ticking
from px0.phrasing import numbered
from px0.problems import errors_among
from px0.state.memory import remember
from px0.store import Store
from px0.workflow import folder, loading, pausing, secrets
from px0.workflow.model import Workflow
from px0.workflow.writing import to_yaml, with_modeline
from px0.yamlfile.editing import with_keys
from px0.yamlfile.sources import decode, local_of, read_source

_HEADER = jobs.IMPORTED + " {}. This line keeps another import from adding it again.\n"
_FINGERPRINT = re.compile(jobs.IMPORTED + r" ([0-9a-f]{12})")


class Outcome(StrEnum):
    NEW = "new"
    KNOWN = "known"
    """An earlier import made its workflow."""
    LEFT = "left"
    """A sound line that px0 cannot, or need not, run."""
    INVALID = "invalid"


class Line(msgspec.Struct):
    line: int
    outcome: Outcome
    notes: list[str]
    workflow: str | None = None
    when: str | None = None
    command: str | None = None
    yaml: str | None = None
    """The file of a new workflow."""
    taken_over: bool = False


class Import(msgspec.Struct):
    source: str
    dry_run: bool
    lines: list[Line]
    done: list[str]
    ticking: bool


def import_crontab(
    access: Access,
    file: Path | None = None,
    *,
    system: bool = False,
    take_over: bool = False,
    dry_run: bool = False,
) -> Import:
    store = access.store
    file = file or (sources.SYSTEM_CRONTAB if system else None)
    table = sources.read(file, system=system)
    if take_over:
        sources.check_editable(file, system=system)
    lines = [Line(number, Outcome.INVALID, [cause]) for number, cause in table.mistakes]
    with nullcontext() if dry_run else recording(store, "Import a crontab"):
        importer = _Importer(store, dry_run)
        lines += [importer.carry(job) for job in table.jobs]
    done = []
    if take_over and importer.ready:
        if not dry_run:
            done = _take_over(access, file, importer.ready, system)
        taken = set(importer.ready.values())
        for line in lines:
            line.taken_over = line.workflow in taken
    lines.sort(key=lambda line: line.line)
    return Import(str(file or "crontab"), dry_run, lines, done, is_ticking(access))


class _Importer:
    def __init__(self, store: Store, dry_run: bool) -> None:
        self.store, self.dry_run = store, dry_run
        self.ready: dict[str, str] = {}
        """By a job's fingerprint, the valid workflow that can take its place."""
        self.known: dict[str, str] = {}
        self.taken: set[str] = set()
        for directory in (store.archive, store.workflows):
            for name in folder.names_in(directory):
                if workflow_id := folder.id_of(name):
                    # Without regard to case, like a Mac's disk.
                    self.taken.add(workflow_id.lower())
                    with suppress(Px0Error):
                        if found := _FINGERPRINT.search(decode(read_source(directory / name, name) or b"")):
                            self.known[found[1]] = workflow_id

    def carry(self, job: Job) -> Line:
        masker = Masker(secrets.written_secrets(Workflow(run=job.command, env=dict(job.variables))))
        line = Line(job.line, Outcome.NEW, [], when=job.when, command=masker.text(job.command))
        try:
            conversion = jobs.convert(job)
            texts = [_HEADER.format(job.fingerprint) + to_yaml(conversion.keys)]
            texts += [to_yaml({"env": conversion.secrets})] if conversion.secrets else []
            workflow = _checked(texts)
        except ValueError as error:
            is_sound = isinstance(error, StaysInCronError | NeverFiresError)
            line.outcome, line.notes = (
                Outcome.LEFT if is_sound else Outcome.INVALID,
                [masker.text(str(error))],
            )
            return line
        if known := self.known.get(job.fingerprint):
            line.outcome, line.workflow, line.notes = (
                Outcome.KNOWN,
                known,
                self._compare(job, known, workflow),
            )
            return line
        line.workflow, line.yaml = self._add(job, texts), masker.text(texts[0])
        line.notes = _notes_on(conversion)
        if line.command != job.command:
            line.notes.append("the command holds a secret; move it to the workflow's .local.yaml, out of git")
        return line

    def _add(self, job: Job, texts: list[str]) -> str:
        workflow_id = next(name for name in numbered(jobs.name_for(job)) if name not in self.taken)
        self.taken.add(workflow_id)
        self.ready[job.fingerprint] = workflow_id
        if not self.dry_run:
            path = folder.new_path(self.store, workflow_id)
            for override in texts[1:]:
                write_atomically(local_of(path), override, overwrite=False)
            write_atomically(path, with_modeline(self.store, texts[0]), overwrite=False)
        return workflow_id

    def _compare(self, job: Job, workflow_id: str, wanted: Workflow) -> list[str]:
        try:
            found = loading.load(self.store, workflow_id)
        except Px0Error as error:
            return [f"its workflow cannot take its place: {str(error).splitlines()[0]}"]
        self.ready[job.fingerprint] = workflow_id
        keys = [key for key in ("trigger", "run", "env") if getattr(found, key) != getattr(wanted, key)]
        return [f"its workflow is kept, and differs from the crontab in: {', '.join(keys)}"] if keys else []


def _notes_on(conversion: Conversion) -> list[str]:
    names = ", ".join(conversion.secrets)
    return conversion.notes + ([f"kept in the workflow's .local.yaml, out of git: {names}"] if names else [])


def _checked(texts: list[str]) -> Workflow:
    document = loading.parse([(f"{number}.yaml", text.encode()) for number, text in enumerate(texts)])
    for problem in errors_among(document.problems):
        raise ValueError(f"{problem.key or 'its workflow'}: {problem.message}")
    return document.valid()


def _take_over(access: Access, file: Path | None, workflows: dict[str, str], system: bool) -> list[str]:
    store, db = access.store, access.db
    since = sources.await_quiet_moment()
    # Cron lets go first: if that fails, the workflows stay disabled and nothing runs twice.
    done = sources.comment_out(store, file, workflows, system=system)
    with db.transaction():
        for workflow_id in workflows.values():
            # Cron has run the @reboot jobs of this boot.
            remember(db, workflow_id, boot=clock.boot_id())
    with recording(store, "Take jobs over from cron"):
        for workflow_id in workflows.values():
            path = folder.path_of(store, workflow_id)
            write_atomically(path, with_keys(decode(path.read_bytes()), {"enabled": None}))
            pausing.set_enabled(store, workflow_id, True)
            entry = access.entry(workflow_id)
            with db.transaction():
                tracking.track(db, entry, access.zone, since)
    doorbell.ring(store, doorbell.Ring.FILES)
    return done
