"""What one of the doctor's checks says."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    FIXED = "fixed"


class Finding(NamedTuple):
    health: Health
    message: str
    remedy: str | None = None
    """A command, where there is one."""
    fix: Callable[[], object] | None = None
    """What `--fix` does about it."""
