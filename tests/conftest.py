import os
import time

import pytest
from hypothesis import settings

from tests.support.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store. What this process starts gets the same bare environment as `home.px0`."""
    made = Home(tmp_path)
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in made.env.items():
        monkeypatch.setenv(name, value)
    time.tzset()
    made.without_nightly()
    yield made
    made.close()


@pytest.fixture
def machine(home):
    """Makes a simulated machine that starts at the given time."""
    from tests.support.simulation import Machine

    made = []
    yield lambda *arguments: made.append(Machine(home, *arguments)) or made[-1]
    for one in made:
        one.kill_supervisors()
        one.db.close()
