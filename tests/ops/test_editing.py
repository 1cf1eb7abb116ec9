import pytest

from px0.errors import ConflictError, InvalidError, RefusedError
from px0.ops import editing, inspection
from px0.problems import ProblemsError

KEYS = """\
env:
  FIRST_KEY: |
    -----BEGIN KEY-----
    aaaaaaaaaaaaaaaa
    bbbbbbbbbbbbbbbb
    -----END KEY-----
  MODE: one
  SECOND_KEY: |
    cccccccccccccccc
    dddddddddddddddd
  THIRD_KEY: "eeeeeeeeeeee\\nffffffffffff"
run: x
"""


def change(home, changes, **options):
    with home.access() as access:
        return editing.change_keys(access, "a", changes, **options)


def retype(home, old, new):
    """Edit the text as the web page does: with its secrets masked."""
    with home.access() as access:
        shown = inspection.show(access, "a")
        assert old in shown.source
        editing.save_source(access, "a", shown.source.replace(old, new, 1), shown.version)
        return shown


def test_a_new_timing_and_action_replace_the_old_and_keep_the_comments(home):
    home.workflow("a", "# Why\ntrigger:  # When\n    schedule: '@daily'\n\n# What\nrun: x  # How\n")
    change(home, {"run": "z"}, timing_text="every 5m")
    assert (
        home.read("workflows/a.yaml") == "# Why\ntrigger:  # When\n    every: 5m\n\n# What\nrun: z  # How\n"
    )
    change(home, {"prompt": "Hi"})
    assert "run:" not in home.read("workflows/a.yaml")


@pytest.mark.parametrize(("more", "left"), [("timezone: UTC", ""), ("after: b", "trigger: {after: b}\n")])
def test_the_timing_manual_takes_the_clock_away(home, more, left):
    home.workflow("a", f"run: x\ntrigger: {{every: 5m, {more}}}\n")
    change(home, {}, timing_text="manual")
    assert home.read("workflows/a.yaml") == f"run: x\n{left}"


def test_a_local_edit_leaves_the_shared_file_alone(home):
    shared = "tags: [t]\ntrigger: {every: 5m}\nrun: x\n"
    home.workflow("a", shared)
    assert change(home, {"tags": None, "run": "z"}, timing_text="daily", local=True).changed == [
        "workflows/a.local.yaml"
    ]
    assert home.read("workflows/a.yaml") == shared
    with home.access() as access:
        assert inspection.show(access, "a").definition == {"trigger": {"schedule": "0 0 * * *"}, "run": "z"}


def test_a_secret_goes_to_the_override_or_else_is_warned_of_once(home):
    home.workflow("a", "run: x\n")
    assert change(home, {"env.TOKEN": "abcdefgh123"}).changed == ["workflows/a.local.yaml"]
    assert "secret" in change(home, {"ping": "https://example.org/0123456789abcdef"}).warnings[0]
    assert not change(home, {"timeout": "5m"}).warnings


def test_a_new_map_leaves_the_secrets_of_the_override_alone(home):
    home.workflow("a", "run: x\nenv: {MODE: a}\n")
    home.workflow("a.local", "env: {TOKEN: abcdefgh123}\n")
    assert change(home, {"env": {"B": "b"}}).changed == ["workflows/a.yaml"]
    home.px0("workflows", "edit", "a", "--set", "env={C: c}")
    with pytest.raises(InvalidError, match=r"sets env\.TOKEN"):
        change(home, {"env": {"TOKEN": "********"}})
    assert home.read("workflows/a.yaml") + home.read("workflows/a.local.yaml") == (
        "run: x\nenv: {C: c}\nenv: {TOKEN: abcdefgh123}\n"
    )


def test_a_secret_that_goes_with_the_old_action_is_set_aside(home):
    home.workflow("a", "webhook: {url: 'https://example.org'}\n")
    home.workflow("a.local", "webhook: {headers: {Authorization: abcdefgh123}}\n")
    assert "webhook.headers.Authorization" in change(home, {"run": "x"}).warnings[0]
    (copy,) = home.store.state.glob("removed/*/a.local.yaml")
    assert "abcdefgh123" in copy.read_text()


def test_a_mask_that_comes_back_unchanged_changes_nothing(home):
    home.workflow("a", "run: x\nenv: {TOKEN: abcdefgh123}\n")
    assert change(home, {"env.TOKEN": "********"}).changed == []


def test_an_invalid_change_is_not_saved(home):
    home.workflow("a", "run: x\n")
    with pytest.raises(ProblemsError):
        change(home, {"timeout": "soon", "env.TOKEN": "abcdefgh123"})
    assert [path.read_text() for path in home.store.workflows.iterdir()] == ["run: x\n"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-be", "utf-16"])
def test_an_edit_keeps_the_encoding(home, encoding):
    bom, path = "\ufeff" * (encoding == "utf-16-be"), home.workflow("a", "")
    path.write_bytes(f"{bom}run: é # 日本\r\n".encode(encoding))
    change(home, {"timeout": "5m"})
    assert path.read_bytes() == f"{bom}run: é # 日本\r\ntimeout: 5m\r\n".encode(encoding)


@pytest.mark.parametrize("content", [b"run: caf\xe9\n", b"# padding\n" * 30_000], ids=["latin-1", "huge"])
def test_an_editor_is_not_given_a_copy_that_has_lost_text(home, content):
    home.workflow("a", "").write_bytes(content)
    with home.access() as access, pytest.raises(InvalidError, match="itself"):
        editing.raw_source(access, "a")


def test_saving_masked_text_keeps_the_secret_and_refuses_doubt(home):
    home.workflow("a", "run: one\nenv: {TOKEN: abcdefgh12345}\n")
    with pytest.raises(RefusedError, match="unclear"):
        retype(home, "TOKEN", "OTHER")
    stale = retype(home, "one", "two")
    with home.access() as access, pytest.raises(ConflictError):
        editing.save_source(access, "a", stale.source, stale.version)
    assert home.read("workflows/a.yaml") == "run: two\nenv: {TOKEN: abcdefgh12345}\n"


@pytest.mark.parametrize(("old", "new"), [("run: x", "run: z"), ("MODE: one", "MODE: two\n  MORE: three")])
def test_secrets_of_many_lines_come_back_from_under_their_masks(home, old, new):
    home.workflow("a", KEYS)
    assert not any(letter * 8 in retype(home, old, old).source for letter in "abcdef")
    retype(home, old, new)
    assert home.read("workflows/a.yaml") == KEYS.replace(old, new)


def test_one_secret_of_many_lines_can_be_removed_but_not_one_of_its_lines(home):
    home.workflow("a", KEYS)
    with pytest.raises(RefusedError, match="unclear"):
        retype(home, "    ********\n", "")
    retype(home, "  FIRST_KEY: |\n" + "    ********\n" * 4, "")
    assert home.read("workflows/a.yaml") == "env:\n" + KEYS[KEYS.index("  MODE") :]


def test_a_mask_does_not_carry_a_block_to_another_key(home):
    home.workflow("a", "run: x\nenv:\n  TOKEN: |\n    abcdefgh12345\n")
    with pytest.raises(RefusedError, match="unclear"):
        retype(home, "TOKEN", "SHOWN")
