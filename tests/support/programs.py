"""Real programs that some tests need."""

import os
import shutil

import pytest

_IN_CI = bool(os.environ.get("CI"))


def need(*programs, root=False):
    """Skip the test where one is missing; in CI, which installs them all, fail instead."""
    search = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin"
    missing = [program for program in programs if not shutil.which(program, path=search)]
    missing += ["root"] if root and os.geteuid() else []
    if missing:
        (pytest.fail if _IN_CI else pytest.skip)(f"needs {', '.join(missing)}")
