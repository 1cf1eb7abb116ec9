"""Finding a handler: an executable in handlers/, named without its extension."""

import os
from pathlib import Path

from px0.errors import InvalidError
from px0.phrasing import nearest
from px0.store import Store
from px0.workflow.folder import is_leftover, names_in


def find(store: Store, name: str) -> Path:
    folder = store.home / "handlers"
    files = [folder / file for file in sorted(names_in(folder)) if not is_leftover(file)]
    named = [file for file in files if name in (file.stem, file.name) and file.is_file()]
    runnable = [file for file in named if os.access(file, os.X_OK)]
    if not named:
        hint = nearest(name, [file.stem for file in files]) or "; put an executable of that name there"
        raise InvalidError(f'there is no "{name}" in handlers/{hint}')
    if not runnable:
        raise InvalidError(f"{store.label(named[0])} is not executable; run chmod +x on it")
    if len(runnable) > 1:
        raise InvalidError(f"handlers/ has both {runnable[0].name} and {runnable[1].name}; keep one")
    return runnable[0]
