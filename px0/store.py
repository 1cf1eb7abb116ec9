"""Where a store and its state are, and how px0 starts its own modules on them."""

import os
import sys
from pathlib import Path


class Store:
    """`home` holds what people edit; `state` what px0 writes for itself."""

    def __init__(self, home: Path, state: Path | None = None) -> None:
        self.home = home
        self.state = state or home / ".state"
        self.workflows = home / "workflows"
        self.archive = self.workflows / "archive"
        self.config = home / "config.yaml"
        self.database = self.state / "state.db"
        self.locks = self.state / "locks"
        self.scratch = self.state / "scratch"
        self.backups = self.state / "backups"
        self.workbenches = self.state / "workbenches"
        self.daemon_log = self.state / "logs" / "daemon.log"

    @classmethod
    def locate(cls) -> "Store":
        import platformdirs

        default = Path(platformdirs.user_config_dir("px0"))
        chosen = os.environ.get("PX0_HOME")
        home = Path(os.path.abspath(os.path.expanduser(chosen))) if chosen else default
        # Every run is given PX0_HOME, and a px0 command inside it must find the same state.
        if os.path.realpath(home) == os.path.realpath(default):
            state = Path(platformdirs.user_state_dir("px0"))
            # On macOS the two are one folder, in which the state would be watched and committed with the store.
            return cls(default, None if state == default else state)
        return cls(home)

    def resolve(self, path: str) -> Path:
        """A path as users write it: `~` expands, and a relative one starts at the store."""
        return self.home / os.path.expanduser(path)

    def label(self, path: Path) -> str:
        """A path as messages show it: from the store if it is inside."""
        return str(path.relative_to(self.home) if path.is_relative_to(self.home) else path)

    def command(self, module: str, *arguments: str) -> list[str]:
        """The argv that runs one of px0's modules on this store; it reads them with `from_argv`."""
        # -E and -P: neither a workflow's PYTHONPATH nor a script in its folder may shadow our imports.
        return [sys.executable, "-E", "-P", "-m", module, str(self.home), str(self.state), *arguments]

    @classmethod
    def from_argv(cls) -> "tuple[Store, list[str]]":
        home, state, *arguments = sys.argv[1:]
        return cls(Path(home), Path(state)), arguments
