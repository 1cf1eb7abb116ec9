import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from px0.actions.agents import profiles, replies, verdict
from px0.actions.agents.agent import Agent
from px0.actions.agents.profiles import BUILT_IN, Format
from px0.errors import InvalidError, NotFoundError, Px0Error
from px0.workflow.model import Requires, When, Workflow
from tests.support.agent import StandIn


def send(home, name, prompt="Hello", arguments=(), **options):
    return Agent(home.store, name, os.environ, None, arguments).send(prompt, home.path, **options)


@pytest.mark.parametrize(
    ("name", "flags", "cost", "denied"),
    [
        ("claude", "-p --output-format json --permission-mode dontAsk", 0.5, ("shell",)),
        ("codex", "exec --json --skip-git-repo-check --sandbox read-only", None, ()),
        ("gemini", "--output-format json --skip-trust --approval-mode default", None, ("shell",)),
        ("opencode", "run --format json --agent plan", 0.5, ("shell",)),
    ],
)
def test_a_built_in_agent_runs_restrained_and_is_understood(home, name, flags, cost, denied):
    stand_in = StandIn(home, name, answer="Two\nlines", cost=0.5, denied=["shell"])
    exchange = send(home, name)
    assert stand_in.calls[0]["argv"] == flags.split()
    assert stand_in.prompt == "Hello"
    assert exchange.failure is None
    assert exchange.reply[:4] == ("Two\nlines", None, cost, denied)
    assert send(home, name, session=exchange.reply.session).failure is None
    assert stand_in.calls[1]["turn"] == 2


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_error_that_is_reported_with_exit_code_0_is_a_failure(home, name):
    StandIn(home, name, error="Not logged in")
    assert send(home, name).failure == f"the agent {name} reported an error: Not logged in"


def test_an_agent_that_stops_at_a_denied_tool_has_failed(home):
    StandIn(home, "opencode", answer="", denied=["bash"])
    assert "gave no answer after it was denied bash" in send(home, "opencode").failure


def test_agent_args_take_the_place_of_the_restraint_that_they_name(home):
    codex, opencode = StandIn(home, "codex"), StandIn(home, "opencode")
    send(home, "codex", arguments=["--sandbox=workspace-write"])
    assert codex.calls[0]["argv"][3:] == ["--sandbox=workspace-write"]
    send(home, "opencode", arguments=["--model", "m"])
    send(home, "opencode", arguments=["--agent", "build"])
    assert [call["env"].get("OPENCODE_PERMISSION") for call in opencode.calls] == ['{"bash": "deny"}', None]


def test_a_prompt_in_an_argument_is_one_argument_and_its_placeholders_stay_text(home):
    mine = StandIn(home, "mine")
    home.write("agents/mine.yaml", 'command: [mine, "--say={prompt}", "{workbench}", "{other}"]')
    send(home, "mine", "a {workbench} {prompt_file} \\1 'b' $(c)")
    assert mine.calls[0]["argv"] == [
        "--say=a {workbench} {prompt_file} \\1 'b' $(c)",
        str(home.path),
        "{other}",
    ]
    assert mine.prompt == ""
    with pytest.raises(Px0Error, match="limit of 128 KiB"):
        send(home, "mine", "x" * 200_000)


def test_a_prompt_file_lasts_only_as_long_as_the_agent(home):
    mine = StandIn(home, "mine")
    home.write("agents/mine.yaml", 'command: [../bin/mine, "{prompt_file}"]')
    send(home, "mine")
    assert (mine.calls[0]["files"], mine.prompt) == (["Hello"], "")
    assert not os.path.exists(mine.calls[0]["argv"][0])


def test_only_the_api_keys_that_are_asked_for_are_inherited(home):
    home.write("agents/mine.yaml", "command: [cat]\npass_env: [D_API_KEY]")
    home.write("keys.env", "B_API_KEY=b")
    workflow = Workflow(
        env={"A_API_KEY": "a"}, env_file="keys.env", when=When(requires=Requires(env="C_API_KEY"))
    )
    asked = [f"{letter}_API_KEY" for letter in "ABCD"] + ["GH_TOKEN"]
    env = dict.fromkeys([*asked, "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], "x")
    assert list(Agent(home.store, "mine", env, workflow).env) == asked


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("comand: [x]", 'did you mean "command"'),
        ("command: []", "agents/mine.yaml:1: command"),
        ("command: [env, bash, -lc, 'x {prompt}']", "inside a script"),
        ("command: [python3, -c, 'print({prompt})']", "inside a script"),
        ("command: ['{prompt}']", "must start with a program"),
        ("command: [x]\nresume: ['{session}']", "agents/mine.yaml:2: resume"),
    ],
)
def test_a_mistake_in_a_profile_is_named(home, text, complaint):
    home.write("agents/mine.yaml", text)
    with pytest.raises(InvalidError, match=complaint):
        profiles.find(home.store, "mine")


def test_a_name_cannot_lead_out_of_the_agents_folder(home):
    home.write("agents/mine.yaml", "command: [x]")
    with pytest.raises(NotFoundError):
        profiles.find(home.store, "../agents/mine")


def test_notices_around_the_json_are_passed_over():
    printed = 'An update is out\n[warn] x\n[{"type": "system"}, {"type": "result", "result": "Hi"}]\nBye'
    assert replies.read(Format.CLAUDE, printed).answer == "Hi"


_WORDS = st.sampled_from(
    "type result error item part text message cost state response item.completed step_finish tool_use".split()  # noqa: SIM905
)
_JSON = st.recursive(
    _WORDS | st.none() | st.floats(),
    lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner),
    max_leaves=8,
)


@given(st.sampled_from(list(Format)), st.lists(st.dictionaries(_WORDS, _JSON), max_size=3))
def test_json_of_any_shape_is_read_without_a_crash(form, events):
    reply = replies.read(form, "\n".join(map(json.dumps, events)))
    assert isinstance(reply.answer, str | None)
    assert reply.cost is None or reply.cost >= 0


@pytest.mark.parametrize(
    ("answer", "yes", "reason"),
    [
        ("YES\nIt is urgent.", True, "It is urgent."),
        ("**No.** Only typos.", False, "Only typos."),
        ("Answer: no - nothing new", False, "nothing new"),
        ("**Yes** it does", True, "it does"),
        ("yes because it broke", True, "because it broke"),
        ("no\n", False, "the agent gave no reason"),
    ],
)
def test_a_plain_verdict_is_read(answer, yes, reason):
    assert verdict.read(answer) == verdict.Verdict(yes, reason)


@pytest.mark.parametrize(
    "answer", ["", "UNSURE", "No idea", "yes and no", "Yes/no", "Not yet", "No-one knows"]
)
def test_anything_else_is_no_verdict(answer):
    assert verdict.read(answer) is None
