import os

import pytest

from px0.errors import ConflictError, InvalidError, NotFoundError, Px0Error, RefusedError, UsageError
from px0.ops import agents, asking
from tests.support.agent import StandIn


def test_an_agent_is_added_made_the_default_used_and_removed(home):
    home.px0("agents", "add", "shout", "--setup", "true", "--", "tr", "a-z", "A-Z")
    home.px0("agents", "default", "shout")
    home.workflow("job", "prompt: hello there")
    assert "HELLO THERE" in home.px0("workflows", "run", "job").stdout
    rows = home.json("agents", "list")
    assert [row["name"] for row in rows] == ["claude", "codex", "gemini", "opencode", "shout"]
    assert [row["name"] for row in rows if row["default"] and row["installed"]] == ["shout"]
    assert "agents.default" in home.px0("agents", "rm", "shout", expect=5).stderr
    home.px0("agents", "rm", "shout", "--force")
    assert not (home.path / "agents/shout.yaml").exists()


def test_a_command_in_one_pair_of_quotes_is_split(home):
    assert home.json("agents", "add", "numbered", "cat -n")["command"] == ["cat", "-n"]


def test_what_would_lose_or_break_something_is_refused(home):
    home.write("agents/mine.yaml", "command: [cat]")
    home.workflow("job", "prompt: Hi\nagent: mine")
    with home.access() as access:
        for error, operation, *arguments in (
            (ConflictError, agents.add, "mine", ["x"]),
            (ConflictError, agents.add, "claude", ["x"]),
            (UsageError, agents.add, "../config", ["x"]),
            (InvalidError, agents.add, "other", ["sh", "-c", "x {prompt}"]),
            (RefusedError, agents.remove, "mine"),
            (RefusedError, agents.remove, "claude"),
            (NotFoundError, agents.remove, "../config"),
            (NotFoundError, agents.set_default, "other"),
        ):
            with pytest.raises(error):
                operation(access, *arguments)
    assert os.listdir(home.path / "agents") == ["mine.yaml"]


def test_the_list_shows_a_broken_profile_and_hides_keys(home):
    home.write("agents/broken.yaml", "command: [")
    home.write("agents/keyed.yaml", "command: [env, X_TOKEN=first-secret, x, --api-key, second-secret]")
    shown = home.px0("agents", "list").stdout
    assert "agents/broken.yaml:" in shown
    assert "--api-key" in shown
    assert "-secret" not in shown


def test_a_question_is_asked_in_a_folder_that_is_then_removed(home):
    claude = StandIn(home, answer="42")
    with home.access() as access:
        assert asking.ask(access, "--version") == "42"
        assert not claude.prompt.startswith("-")
        assert not os.path.exists(claude.calls[0]["cwd"])
        claude.will(hang=True)
        with pytest.raises(Px0Error, match="did not answer within"):
            asking.ask(access, "Hi", timeout=0.2)


def test_the_judge_exits_0_for_yes_75_for_no_and_1_for_anything_else(home):
    claude = StandIn(home, answer="YES\nIt is down.")
    assert home.json("judge", "Is it down?", input="status: 503") == {"yes": True, "reason": "It is down."}
    assert "status: 503\n</data-" in claude.prompt
    claude.will("NO\nAll is well.")
    assert home.px0("judge", "Is it down?", expect=75).stdout == "no: All is well.\n"
    claude.will("No idea.")
    assert "neither yes nor no" in home.px0("judge", "Is it down?", expect=1).stderr
    claude.will(error="No. Rate limited")
    assert "Rate limited" in home.px0("judge", "Is it down?", expect=1).stderr


def test_a_no_inside_a_run_defers_it_with_the_reason_and_its_cost(home):
    StandIn(home, answer="NO\nOnly typos.", cost=0.01)
    home.workflow("job", "run: echo diff | px0 judge 'Worth a release?' && touch released")
    home.px0("workflows", "run", "job", expect=75)
    (run,) = home.runs("job")
    assert (run.status, run.reason, run.cost_usd) == ("deferred", "Only typos.", 0.01)
    assert not (home.path / "released").exists()


def test_as_a_check_a_no_skips_the_run_and_a_broken_judge_fails_it(home):
    claude = StandIn(home, answer="NO\nNothing new.")
    home.config("notify: {on_failure: none}")
    home.workflow("job", "run: touch ran\nwhen: {check: px0 judge 'Any news?'}")
    home.px0("workflows", "run", "job", "--scheduled", expect=75)
    claude.will(error="Not logged in", exit_code=1)
    home.px0("workflows", "run", "job", "--scheduled", expect=1)
    skipped, failed = home.runs("job")
    assert (skipped.status, skipped.reason, failed.status) == ("skipped", "check", "failed")
    assert "Nothing new." in skipped.detail
    assert "Not logged in" in failed.detail
    assert not (home.path / "ran").exists()
