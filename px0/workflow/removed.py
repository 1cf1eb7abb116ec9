"""The state's `removed/`, which keeps the overrides that the history leaves out."""

import time
from pathlib import Path

from px0.clock import stamp
from px0.files import make_folder, write_atomically
from px0.store import Store
from px0.workflow import folder
from px0.yamlfile.sources import local_of


def new_folder(store: Store) -> Path:
    import tempfile

    return Path(tempfile.mkdtemp(prefix=f"{stamp(time.time())}-", dir=make_folder(store.state / "removed")))


def bring_back_override(store: Store, path: Path, content: bytes) -> None:
    """Before this file is written again: the override that `workflows rm` last set aside with that very text."""
    if (
        path.parent != store.workflows
        or not folder.id_of(path.name)
        or path.exists()
        or local_of(path).exists()
    ):
        return
    copies = (place / path.name for place in store.state.glob("removed/*"))
    same = [copy for copy in copies if copy.is_file() and copy.read_bytes() == content]
    if same and (override := local_of(max(same, key=lambda copy: copy.stat().st_ctime_ns))).is_file():
        write_atomically(path.with_name(override.name), override.read_bytes())
