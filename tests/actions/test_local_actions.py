import subprocess
import sys

import pytest

from px0.ops.validation import validate


def test_a_heartbeat_runs_every_check_and_names_those_that_fail(home):
    home.workflow(
        "health",
        """
        heartbeat:
          - {name: disk, run: "echo full; exit 3"}
          - {name: dns, run: ["true"]}
          - {name: vpn, run: [no-such-program]}
        """,
    )
    done = home.px0("workflows", "run", "health", expect=1)
    assert home.runs()[0].summary == "2 of 3 checks failed: disk, vpn"
    assert done.stdout.splitlines()[:2] == ["disk: exited with code 3", "dns: ok"]
    assert "full" in done.stderr


def test_a_heartbeat_that_times_out_names_the_check_that_hung(home):
    home.workflow("health", "timeout: 4s\nheartbeat: [{name: nas, run: sleep 999}]")
    home.px0("workflows", "run", "health", expect=1)
    assert (home.runs()[0].status, home.runs()[0].summary) == ("timeout", "nas did not finish")
    assert not [process for process in home.processes() if "999" in process.cmdline()]


def test_a_handler_is_found_without_its_extension_and_given_stdin(home):
    home.write("handlers/greet.sh", '#!/bin/sh\necho "$PX0_WORKFLOW $(cat)"', mode=0o700)
    home.workflow("hi", "handler: greet\nstdin: there\noutput: {path: '{{ workflow }}/{{ date }}.txt'}")
    home.px0("workflows", "run", "hi")
    assert home.read(f"output/hi/{home.runs()[0].due_at[:10]}.txt") == "hi there\n"


@pytest.mark.parametrize(
    ("text", "severity", "said"),
    [
        ("handler: gret", "error", 'did you mean "greet"'),
        ("handler: greet", "error", "chmod +x"),
        ("webhook: {url: 'http://px0.invalid/{{ date }}'}", "error", "webhooks.allow_http"),
        ("webhook: {url: 'https://h:port/'}", "error", "malformed"),
        ("webhook: {url: 'https://h/', headers: {a b: c}}", "error", "name of a header"),
        ("notify: {title: a, channel: slak.post}", "warning", 'did you mean "slack"'),
        ("notify: {title: a, channel: slack.post_message}", "warning", "give a `target`"),
        ("run: a\non_failure: {notify: tool}", "warning", "none is named"),
        ("run: a\non_success: {create: [{path: a, template: no}]}", "error", "there is no file no"),
        ("run: a\non_success: {create: [{path: a, template: t, args: {a: 1}}]}", "error", 'unknown name "b"'),
    ],
)
def test_validation_names_what_would_fail(home, text, severity, said):
    home.config("channels: {slack: 'json://localhost/{target}'}")
    home.write("handlers/greet.sh", "")
    home.write("t", "{{ a }} {{ output }} {{ b }}")
    home.workflow("a", text)
    with home.access() as access:
        (problem,) = validate(access)
    assert problem.severity == severity
    assert said in problem.message


def test_validating_a_plain_command_imports_nothing_heavy(home):
    home.workflow("a", "run: 'true'\non_failure: {channel: ops}\nping: https://h/x")
    script = (
        "import sys; from px0.ops import access, validation\n"
        "with access.opened() as opened: validation.validate(opened)\n"
        "print({'jinja2', 'httpx', 'apprise', 'desktop_notifier', 'asyncio', 'dulwich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_triggered_prompt_with_no_output_gets_a_file_of_its_own_for_each_run(home):
    home.write("agents/echo.yaml", "command: [echo, answer]")
    home.workflow("ask", "trigger: {every: 1d}\nprompt: Hello\nagent: echo")
    home.px0("workflows", "run", "ask")
    home.px0("runs", "rerun", "ask")
    assert [path.read_text() for path in (home.path / "output/ask").glob("2*T*.md")] == ["answer\n"] * 2
