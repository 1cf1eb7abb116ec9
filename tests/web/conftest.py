import pytest

from tests.web.serving import Served


@pytest.fixture
def served(home):
    with Served(home) as server:
        yield server
