"""The doctor's checks of the state, and of who else can read or change the store."""

import os
import shlex
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from px0.daemon import recovery
from px0.failures import LOW_SPACE, explain, free_space, is_damage
from px0.locks import locked
from px0.ops.access import Access
from px0.ops.findings import Finding, Health
from px0.store import Store

_CODE_FOLDERS = ("workflows", "handlers", "agents", "tools")
_FOR_SECRETS = "is for secrets, and is open to other users"
_SECRET_FILES = ("*.local.*", ".env*", "*.env")


def state(access: Access) -> Iterator[Finding]:
    store = access.store
    if (free := free_space(store)) is not None and free < LOW_SPACE:
        yield Finding(
            Health.FAILED,
            explain(sqlite3.OperationalError(), store),
            f"df -h {shlex.quote(str(store.state))}",
        )
    try:
        verdict = access.db.value("PRAGMA quick_check(1)")
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        verdict = str(error)
    if verdict != "ok":
        message = f"{store.database} is damaged ({verdict.splitlines()[-1]}); the fix sets it aside for the last backup"
        yield Finding(Health.FAILED, message, "px0 doctor --fix", partial(_recover, access))
    elif news := recovery.recent_news(access.db):
        forget = partial(access.db.put, "recovery", None)
        yield Finding(Health.WARNING, f"{news} The fix dismisses this.", "px0 doctor --fix", forget)
    else:
        yield Finding(Health.OK, f"{store.database} is sound")


def _recover(access: Access) -> None:
    locks = access.store.locks
    with locked(locks / "tick"), locked(locks / "recovery"), closing(access.db):
        access.db = recovery.recover(access.store)


def permissions(access: Access) -> Iterator[Finding]:
    yield from [*_exposures(access.store), *_exposed_env_files(access)] or [
        Finding(Health.OK, "other users can change nothing, and read no secret")
    ]


def _exposed_env_files(access: Access) -> Iterator[Finding]:
    """Those that `_exposures` does not know by their names."""
    store, names = access.store, []
    with suppress(sqlite3.Error):  # The check of the state reports that.
        access.refresh()
        names = access.db.rows(
            "SELECT DISTINCT json_extract(spec, '$.env_file') FROM catalog WHERE file IS NOT NULL"
        )
    for path in sorted({store.resolve(name) for (name,) in names if name} - _secret_files(store)):
        if path.is_file() and (_mode(store.home) & 0o077 or not path.is_relative_to(store.home)):
            yield from _exposure(path, 0o077, "go=", _FOR_SECRETS)


def _secret_files(store: Store) -> set[Path]:
    folders = [store.home, *(store.home / name for name in _CODE_FOLDERS)]
    return {file for folder in folders for pattern in _SECRET_FILES for file in folder.glob(pattern)}


def _exposures(store: Store) -> Iterator[Finding]:
    folders = [store.home, *(store.home / name for name in _CODE_FOLDERS)]
    for path in (store.state, store.database, store.daemon_log, *store.locks.glob("*")):
        if path.exists() and not os.access(path, os.R_OK | os.W_OK):
            remedy = f"sudo chown -R {os.getuid()} {shlex.quote(str(store.state))}"
            yield Finding(Health.FAILED, f"you cannot write to {path}; was px0 run with sudo?", remedy)
            break
    for path in (store.state, store.database):
        yield from _exposure(path, 0o077, "go=", "holds the runs' records, and is open to other users")
    if _mode(store.home) & 0o077 == 0:
        return
    files = [file for folder in folders[1:] for file in folder.glob("*")]
    for path in (*folders, store.config, *files):
        yield from _exposure(
            path, stat.S_IWOTH, "o-w", "decides what runs as you, and any user can change it"
        )
    for path in sorted(_secret_files(store)):
        if path.is_file():
            yield from _exposure(path, 0o077, "go=", _FOR_SECRETS)


def _mode(path: Path) -> int:
    with suppress(OSError):
        return stat.S_IMODE(path.stat().st_mode)
    return 0


def _exposure(path: Path, unwanted: int, change: str, why: str) -> Iterator[Finding]:
    if _mode(path) & unwanted:
        remedy = f"chmod {change} {shlex.quote(str(path))}"
        yield Finding(Health.FAILED, f"{path} {why}", remedy, lambda: path.chmod(_mode(path) & ~unwanted))
