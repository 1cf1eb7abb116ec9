"""Past each limit comes a refusal that names it, within a cap on memory and on processor time."""

import os
import resource

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from px0.durations import LONGEST, seconds, spell
from px0.workflow.folder import MAX_WORKFLOWS

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))


def capped(home, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    with open(home.root / "said", "w+") as said:
        exit_code = home.spawn(*arguments, preexec_fn=cap, stdout=said, stderr=said).wait(120)
        said.seek(0)
        return exit_code, said.read()


def test_files_past_a_limit_are_refused_by_its_name(home):
    os.truncate(home.workflow("large", "run: x"), 8 << 30)
    home.workflow("deep", "env: " + "[" * 100_000)
    home.workflow("aliases", ALIASES)
    exit_code, said = capped(home, "workflows", "validate")
    assert exit_code == 4
    for line, limit in zip(said.splitlines(), ("10,000 nodes", "limit of 32", "256 KiB"), strict=True):
        assert limit in line


def test_too_many_workflows_are_refused_and_those_known_already_go_on_firing(home):
    file = home.workflow("a", "trigger: {on_start: true}\nrun: 'true'")
    home.px0("workflows", "list")
    for number in range(MAX_WORKFLOWS):
        os.link(
            file if number % 1000 else (file := home.write(f"{number}", "run: x")),
            f"{home.store.workflows}/{number}.yaml",
        )
    exit_code, said = capped(home, "workflows", "list")
    assert (exit_code, "the limit is 50,000" in said) == (5, True)
    home.px0("daemon", "tick")
    assert [run.workflow for run in home.runs()] == ["a"]
    assert "the limit is 50,000" in home.log()


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from([*"0159.,-smhdwe²٣ ", "min", " and ", "9" * 12, "inf"])).map("".join) | st.text()
)
def test_any_text_is_a_duration_or_a_clear_error(text):
    try:
        length = seconds(text)
    except ValueError as error:
        assert str(error).startswith(f'"{text}" ')  # noqa: PT017 - either ending is right
    else:
        assert 0 <= length <= LONGEST
        assert seconds(spell(length)) == pytest.approx(length, rel=0.05, abs=0.5)
