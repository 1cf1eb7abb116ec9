import pytest

from tests.support.home import Home
from tests.support.services import Namespace, copy_of_px0, cron_only, stand_in


@pytest.fixture
def crontab(home, monkeypatch):
    return cron_only(home, monkeypatch)


@pytest.fixture
def odd(home):
    """A store and a program under names that every manager needs escaped, and a script with a rare interpreter."""
    root = home.root / "50% off"
    made = Home(root, 'it\'s "$HOME" & \\%n é')
    made.without_nightly()
    made.config("notify: {on_failure: none}")
    made.python = copy_of_px0(root / "px0")
    stand_in(root / "rare bin", "rare-sh", '#!/bin/sh\nexec /bin/sh "$@"\n')
    made.install_path = f"{root}/rare bin:/usr/bin:/bin"
    made.write("handlers/count", '#!/usr/bin/env rare-sh\necho "$PX0_DUE_AT" >>counted\n', 0o755)
    made.workflow("count", "trigger: {every: 1s}\nhandler: count")
    yield made
    made.close()


@pytest.fixture
def namespace(odd):
    made = Namespace(odd)
    made.python = odd.python
    yield made
    made.close()
