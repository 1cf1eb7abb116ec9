"""The step that removes old logs, records, workbenches and leftovers."""

from pathlib import Path

from px0.actions.agents import workbench
from px0.clock import iso
from px0.durations import DAY, WEEK, spell
from px0.errors import Px0Error
from px0.failures import explain
from px0.files import remove_tree
from px0.nightly import leftovers
from px0.nightly.records import RunSweep
from px0.nightly.step import Mode, Night, Outcome, skipped
from px0.phrasing import counted
from px0.state.database import Database
from px0.workflow import catalog

LONGEST_BELIEVED_GAP = 90 * DAY


def run(night: Night) -> Outcome:
    store, settings, now = night.store, night.config.logs, night.now
    if doubt := _doubt_about_the_clock(night):
        return skipped(doubt)
    catalog.refresh(night.db, night.config.host_name, now)
    with Database(store, durable=False) as db:
        # Listed before the sweep, so that a version which first runs during it is not taken for unused.
        versions = {version for (version,) in db.rows("SELECT version FROM versions")}
        gone = leftovers.long_gone(db, now)
        sweep = RunSweep(db, settings, now, dry_run=night.is_dry_run)
        sweep.sweep()
        for log, run_id in leftovers.unrecorded_logs(db, settings, now):
            sweep.remove_files(log, run_id)
        benches = [path for path in workbench.expired(store, now) if not path.parent.is_symlink()]
        stale = list(leftovers.stale_files(db, now))
        if not night.is_dry_run:
            sweep.errors += filter(None, map(_remove, benches + stale))
            for workflow_id in gone:
                leftovers.forget(db, workflow_id)
            leftovers.prune_rows(db, settings, now, list(versions - sweep.versions_in_use))
            leftovers.remove_unused_log_folders(db)
    parts = {
        f"{counted(sweep.logs, 'log')} ({sweep.bytes / (1 << 20):.1f} MiB)": sweep.logs,
        counted(sweep.records, "record"): sweep.records,
        counted(len(benches), "workbench", "es"): benches,
        counted(len(stale), "stale file"): stale,
        f"the state of {counted(len(gone), 'deleted workflow')}": gone,
    }
    removed = ", ".join(text for text, amount in parts.items() if amount) or "nothing"
    if sweep.errors:
        raise Px0Error(
            f"{len(sweep.errors):,} could not be removed, such as {explain(sweep.errors[0], store)}"
        )
    return Outcome(f"{'would remove' if night.is_dry_run else 'removed'} {removed}")


def _doubt_about_the_clock(night: Night) -> str | None:
    """A clock that is wrongly far ahead makes everything old. A leap is believed once it has lasted a week."""
    db, now = night.db, night.now
    last, doubted_since = db.get("retention_clock", (now, None))
    if night.mode is Mode.UNATTENDED and now - last > LONGEST_BELIEVED_GAP:
        since = doubted_since if doubted_since and 0 <= now - doubted_since <= LONGEST_BELIEVED_GAP else now
        if now - since < WEEK:
            db.put("retention_clock", (last, since))
            return (
                f"the clock is {spell(now - last)} past the last retention, so nothing is removed until "
                f"{iso(since + WEEK)}; if the date is right, `px0 nightly run --step retention` goes ahead"
            )
    if not night.is_dry_run:
        db.put("retention_clock", (now, None))
    return None


def _remove(path: Path) -> OSError | None:
    try:
        remove_tree(path)
    except OSError as error:
        return error
    return None
