"""Files that px0 makes: private, and whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from pathlib import Path


def make_folder(path: Path) -> Path:
    """Create a folder and any missing parents, each 0700."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def open_private(path: Path | str, flags: int) -> int:
    """A descriptor of a file that is created 0600, with its folder, if it is missing. Fits `opener=`."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_folder(Path(path).parent)
        return os.open(path, flags | os.O_CREAT, 0o600)


def write_private(path: Path | str, content: bytes) -> None:
    """Write a scratch file in place."""
    with open(path, "wb", opener=open_private) as file:
        file.write(content)


@contextmanager
def drafting(path: Path, *, overwrite: bool = True, private: bool = True) -> Iterator[BufferedWriter]:
    """A file that takes this path's place after the block, in one step and with the mode of what was there.

    With `overwrite=False`, raises FileExistsError rather than touch a file that is there. A new file that is
    not `private` gets the user's umask.
    """
    draft = make_folder(path.parent) / f".px0-{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb", opener=open_private if private else None) as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), path.stat().st_mode & 0o7777)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            os.replace(draft, path)
        else:
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, *, overwrite: bool = True) -> None:
    """As `drafting` does, and through any link."""
    with drafting(Path(os.path.realpath(path)), overwrite=overwrite) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def remove_tree(path: Path) -> None:
    """Remove a file, a link or a whole folder, if it is there. No link is followed."""
    import shutil

    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # Tools leave read-only folders behind, as Go's module cache does.
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):
        for inner in (Path(parent, name) for name in folders):
            if not inner.is_symlink():
                inner.chmod(0o700)
    shutil.rmtree(path)
