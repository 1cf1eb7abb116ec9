"""The step that copies the state, and so looks at the parts of it that ticks never read."""

import sqlite3
from contextlib import closing
from pathlib import Path

from px0.clock import stamp
from px0.daemon import recovery
from px0.errors import Px0Error
from px0.failures import is_damage
from px0.files import write_private
from px0.locks import locked
from px0.nightly.step import Night, Outcome
from px0.phrasing import counted
from px0.workflow import settings


def run(night: Night) -> Outcome:
    store = night.store
    draft, backup = store.backups / "unfinished.db", store.backups / f"state-{stamp(night.now)}.db"
    try:
        if not _copy(night, draft):
            raise Px0Error(_mend(night))
        draft.replace(backup)
    finally:
        recovery.remove_database(draft)
    surplus = recovery.backups(store, night.now)[settings.in_force(night.db)[0].backups.keep :]
    for old in surplus:
        recovery.remove_database(old)
    removed = f"; removed {counted(len(surplus), 'older backup')}" if surplus else ""
    return Outcome(f"wrote {backup.name} ({backup.stat().st_size / (1 << 20):.1f} MiB){removed}")


def _copy(night: Night, draft: Path) -> bool:
    """Returns whether the copy is sound. It is page for page, so the slow check need not read the state."""
    recovery.remove_database(draft)
    write_private(draft, b"")
    try:
        with closing(sqlite3.connect(draft)) as copy:
            night.db.connection.backup(copy)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False
    return recovery.is_sound(draft)


def _mend(night: Night) -> str:
    store = night.store
    # A state is given up on its own evidence only: the fault may be in the disk that holds the backups.
    if recovery.passes_check(night.db.connection):
        return f"the copy in {store.backups} came out damaged, though the state is sound; check that disk"
    with locked(store.locks / "tick"), locked(store.locks / "recovery"), recovery.recover(store) as db:
        return f"no copy was made. {db.get('recovery')['message']}"
