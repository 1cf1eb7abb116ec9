import sys
import tomllib
from pathlib import Path

import pytest

from px0 import extras
from px0.errors import Px0Error


def test_the_extras_are_those_of_the_package():
    project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text())["project"]
    declared = {
        name: wanted
        for name, wanted in project["optional-dependencies"].items()
        if name not in ("all", "dev")
    }
    assert {name: list(modules.values()) for name, modules in extras.EXTRAS.items()} == declared


def test_a_missing_extra_names_its_libraries_and_this_interpreter(monkeypatch):
    extras.require("ingest")
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(Px0Error) as failure:
        extras.require("ingest")
    assert sys.executable in str(failure.value)
    assert str(failure.value).endswith(f" '{extras.EXTRAS['ingest']['pypdf']}'")
