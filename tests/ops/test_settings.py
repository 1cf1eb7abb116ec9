import subprocess
import sys
from pathlib import Path

import pytest

from px0.errors import InvalidError
from px0.ops import settings, setup


def test_a_channel_is_kept_locally_and_masked(home):
    assert "abcdefgh123" not in home.px0("config", "set", "channels.chat", "slack://abcdefgh123/x").stdout
    assert "abcdefgh123" not in home.px0("config", "list").stdout
    assert "abcdefgh123" in home.read("config.local.yaml")


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("backups.keep", "4", 4),
        ("web.enabled", "yes", True),
        ("agents.default", "no", "no"),
        ("runs.backoff", "30s, 1m", ["30s", "1m"]),
        ("notify.run", '[echo, "a b"]', ["echo", "a b"]),
        ("notify.run", "[ -f x ] && date", "[ -f x ] && date"),
    ],
)
def test_a_value_is_read_by_its_key_and_unset_restores_the_file(home, key, text, value):
    before = home.config("# Mine\n").read_text()
    with home.access() as access:
        assert settings.set_value(access, key, text).value == value
        assert settings.unset_value(access, key).source is None
    assert home.read("config.yaml") == before


@pytest.mark.parametrize(("key", "text"), [("backups.keep", "many"), ("backups.kep", "1"), ("backups", "1")])
def test_a_wrong_key_or_value_is_not_saved(home, key, text):
    with home.access() as access, pytest.raises(InvalidError, match=r"backups\.keep"):
        settings.set_value(access, key, text)
    assert "backups" not in home.read("config.yaml")


def test_two_mistakes_can_be_mended_one_by_one(home):
    home.config("backups: {keep: many}\nlgos: 1\n")
    with home.access() as access:
        settings.unset_value(access, "lgos")
        assert settings.set_value(access, "backups.keep", "2").value == 2


def test_a_setting_that_the_override_has_is_changed_there(home):
    home.write("config.local.yaml", "backups: {keep: 3}\n")
    with home.access() as access:
        assert settings.set_value(access, "backups.keep", "4").value == 4
    assert home.read("config.local.yaml") == "backups: {keep: 4}\n"


def test_init_again_renews_only_its_own_schemas(home):
    home.write(".gitignore", "mine\n")
    with home.access() as access:
        assert "*.local.*" in setup.init(access).warnings[0]
        assert not setup.init(access).created
        home.write(".schemas/workflow.json", home.read(".schemas/workflow.json").replace("timeout", "old"))
        home.write(".schemas/config.json", "{}")
        assert setup.init(access).created == [".schemas/workflow.json"]
    assert (home.read(".gitignore"), home.read("config.yaml")) == ("mine\n", "update: {check: false}\n")


def test_the_schema_accepts_every_example_and_no_unknown_key(home):
    home.px0("init")
    program = Path(sys.executable).with_name("check-jsonschema")
    check = [program, "--schemafile", home.path / ".schemas/workflow.json"]
    usual = home.workflow("a", "run: true\nenv: {A: 1, B: false}\nwhen:\n")
    assert subprocess.call([*check, usual, *Path(__file__).parents[2].glob("workflows_examples/*.yaml")]) == 0
    assert subprocess.call([*check, home.workflow("b", "rnu: x\n")]) == 1
