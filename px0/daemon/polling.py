"""The tick's side of `watch` and `files` triggers: which sources exist, and when each is polled."""

import subprocess

import msgspec

from px0 import chores
from px0.daemon import presence
from px0.state import sources
from px0.state.database import Database
from px0.state.runs import Cause
from px0.tools import outages
from px0.workflow.model import Workflow
from px0.yamlfile.kinds import listed

POLLER = "px0.tools.poller"
HINTS = "px0.tools.hints"
_CLOCK_WENT_BACK = 5.0


def _signatures(workflow: Workflow) -> dict[Cause, str]:
    """A source whose signature changes starts a new baseline."""
    watch, files = workflow.trigger.watch, workflow.trigger.files
    parts = {
        Cause.WATCH: watch
        and [watch.tool, watch.command, watch.args, watch.select, watch.key, workflow.workdir],
        Cause.FILES: files and sorted(listed(files.paths)),
    }
    return {
        cause: msgspec.json.encode(part, order="sorted").decode() for cause, part in parts.items() if part
    }


def track(db: Database, workflow_id: str, workflow: Workflow, now: float, *, is_live: bool) -> None:
    """Clearing `poller` voids a poll that is under way; clearing `has_baseline` has the next one start afresh."""
    wanted = _signatures(workflow)
    for source, cause, signature in db.rows(
        "SELECT id, trigger, signature FROM sources WHERE workflow = ?", workflow_id
    ):
        if cause not in wanted:
            db.write("DELETE FROM seen WHERE source = ?", source)
            db.write("DELETE FROM sources WHERE id = ?", source)
            outages.forget(db, source)
        elif wanted[cause] != signature or not is_live:
            # Nothing is owed from while it was paused, so that too ends in a baseline.
            db.write(
                "UPDATE sources SET signature = ?, has_baseline = 0, poller = NULL, cache = NULL,"
                " failures = 0, error = NULL WHERE id = ?",
                *(wanted[cause], source),
            )
    for cause, signature in wanted.items():
        db.write(
            "INSERT INTO sources (workflow, trigger, signature, next_poll) VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (workflow, trigger) DO UPDATE SET next_poll = ?4",
            *(workflow_id, cause, signature, now if is_live else None),
        )


def suspend(db: Database, workflow_id: str) -> None:
    """While its file is broken or missing. What comes meanwhile is still new afterwards."""
    db.write("UPDATE sources SET next_poll = NULL, poller = NULL WHERE workflow = ?", workflow_id)


def take_ready(db: Database) -> list[tuple[str, Cause]]:
    """The sources that have items for a run. The caller claims their fires in the same transaction."""
    rows = db.rows(
        "UPDATE sources SET ready = 0 WHERE ready AND +next_poll IS NOT NULL RETURNING workflow, trigger"
    )
    return [(workflow, Cause(cause)) for workflow, cause in rows]


def start_due(db: Database, now: float) -> "subprocess.Popen[bytes] | None":
    """One poller for all sources that are due and not being polled."""
    if not db.value("SELECT 1 FROM sources WHERE next_poll IS NOT NULL LIMIT 1"):
        return None
    # With no daemon there are no hints either, so every tick looks at the files.
    is_outside = not presence.find(db.store)
    rows = db.rows(
        "SELECT id, poller FROM sources WHERE next_poll IS NOT NULL"
        " AND (next_poll <= ? OR polled_at IS NULL OR polled_at > ? OR (? AND trigger = 'files'))",
        *(now + sources.EARLINESS * is_outside, now + _CLOCK_WENT_BACK, is_outside),
    )
    busy = {
        poller for poller in {poller for _, poller in rows} if poller and chores.is_going(db.store, poller)
    }
    due = [source for source, poller in rows if poller not in busy]
    if not due:
        return None
    name = chores.single_use("poller")
    db.write_many("UPDATE sources SET poller = ? WHERE id = ?", [(name, source) for source in due])
    return chores.start(db.store, name, POLLER, name, niceness=10)


def next_poll(db: Database, now: float) -> float | None:
    due: float | None = db.value("SELECT min(next_poll) FROM sources WHERE next_poll > ?", now)
    return due


def companions(db: Database) -> dict[str, str]:
    """The long-lived processes that polling wants beside a daemon; see `Companions.keep`."""
    watched = sources.live_files(db)
    return {HINTS: repr(watched)} if watched else {}
