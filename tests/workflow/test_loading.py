"""Workflow files as people write and save them."""

import codecs
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from px0.ops.access import opened
from px0.ops.validation import validate, validate_sources
from px0.ops.workflows import list_workflows
from px0.store import Store
from px0.workflow import loading
from px0.workflow.timing import signature_of

CLEAN = """description: Café
trigger:
  schedule: "0 9 * * 1-5"
  every: 5m
  at: 2099-03-01T09:00
run: |
  a
  b
"""


def parse(text, local=None):
    sources = [("a.yaml", text if isinstance(text, bytes) else text.encode())]
    return loading.parse(sources + ([("a.local.yaml", local.encode())] if local else []))


def said(text, local=None):
    return "\n".join(map(str, parse(text, local).problems))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        f"---\n{CLEAN}...\n",
        CLEAN.replace("1-5", "MON-FRI"),
        CLEAN.replace("1-5", "Monday-Friday"),
        CLEAN.replace('"0 9 * * 1-5"', '" 0  9\t* * 1-5 "  '),
        CLEAN.replace("5m", "5 min"),
        CLEAN.replace("T09:00", " 09:00"),
        CLEAN.replace("every: ", "every:\t"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(saved):
    workflow, clean = parse(saved).valid(), parse(CLEAN).valid()
    assert (workflow.run, workflow.description) == (clean.run, clean.description)
    assert signature_of(workflow.trigger) == signature_of(clean.trigger)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'run: x\ntrigger:\n  schedule: "0 25 * * *"',
            'a.yaml:3: trigger.schedule: "0 25 * * *" has hour 25',
        ),
        (
            "run: x\ntrigger:\n  schedule: */5 * * * *",
            "a.yaml:3: schedule: is not valid YAML as typed; put the value in quotes",
        ),
        ("run: x\ntrigger:\n  schedule: @daily", "in quotes"),
        ("run: x\ntrigger: {schedule: 0 9 * * 1,5}", "in quotes"),
        ("run: x\noutput:\n  path: {{ date }}.md", "in quotes"),
        ("notify:\n  title: {{ date }}", "in quotes"),
        ("run: echo a: b", "in quotes"),
        ("run: ! grep x", "in quotes"),
        ("run: x\ntrigger:\n  schedule: “0 9 * * *”", "typographic quotes"),
        ("run: x\ntrigger:\n\tevery: 5m", "a.yaml:3: every: is indented with a tab"),
        ("run: x\ntrigger:\n\u00a0\u00a0every: 5m", "no-break space"),
        ("run: x\ntrigger:\nschedule: '@daily'", 'indent it under "trigger:"'),
        ("run: x\ntimeout:5m\n", "space after the colon"),
        ("run: x\ntimeout: 30", "has no unit"),
        ("run: x\ntimout: 30s", 'timout: is not a key; did you mean "timeout"?'),
        ("run: x\nrun: y", "a.yaml:2: run: is also set on line 1"),
        ("run: x\n---\nrun: y", "second document"),
        ("run: caf\xe9".encode("latin-1"), "save the file as UTF-8"),
        ("", "has no action"),
        ("```yaml\nrun: x\n```", "Markdown code fence"),
        ("description:\u00a0x\nrun: x", "no-break space"),
        ("run: x\ntrigger:\n  every:\u00a05m", "no-break space"),
        ("run:\n  rm -f old\n  cp a b", "a.yaml:1: run: has lines that YAML joins into one"),
        ('run: "$HOME/bin/x" --flag', "a.yaml:1: run: goes on after its closing quote"),
        ("- run: x", "wants a map"),
        ("run: x\nprompt: y", "second action"),
        ("run: x\nagent: claude", "applies only to a prompt"),
        ("run: x\nenabled: maybe", "wants true or false"),
        ("run: x\noverlap: wiat", 'did you mean "wait"?'),
        ("run: x\nretry: {max_attempts: 0}", "the least is 1"),
        ("run: x\ntrigger: {catchup: all}", "never fires"),
        ("run: x\ntrigger: {every: 500ms}", "from 1s up"),
        ("run: x\ntrigger: {every: 1h}\noutput: {target: stdout}", "nobody sees"),
        ("prompt: '{{ dtae }}'", 'did you mean "date"?'),
        ("prompt: '{{ output }}'", "only hooks"),
        ("run: " + "x" * 300_000, "limit of 256 KiB"),
        ("run: " + "[" * 100_000, "limit of 32"),
        (
            "a: &a [x,x,x,x,x,x,x,x,x]\n"
            + "".join(f"{n}: &{n} [{f'*{m},' * 9}]\n" for m, n in zip("abcdefg", "bcdefgh", strict=True)),
            "10,000 nodes",
        ),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_is_named_with_its_line_and_remedy(text, message):
    assert message in said(text)


def test_all_problems_come_at_once():
    problems = parse("trigger: {every: soon, timezone: Mars}\ntimeout: x\nenv: [a]\nfoo: 1").problems
    assert {problem.key for problem in problems} == {
        "trigger.every",
        "trigger.timezone",
        "timeout",
        "env",
        "foo",
        "",
    }


def test_values_are_read_by_the_type_that_the_key_wants():
    workflow = parse(
        "run: true\nworkdir: ~\nenabled: No\nenv: {A: no, B: 1.10, C: 15:00, D: 0755, E: null, F: }"
    ).valid()
    assert (workflow.run, workflow.workdir, workflow.enabled) == ("true", "~", False)
    assert list(workflow.env.values()) == ["no", "1.10", "15:00", "0755", "null", ""]


def test_an_override_merges_maps_replaces_lists_and_removes_with_null():
    base = "run: x\ntags: [a, b]\ntimeout: 1m\nenv: {A: 1, B: 2}"
    workflow = parse(base, "tags: [c]\ntimeout: null\nenv: {B: null, C: 3}").valid()
    assert (workflow.tags, workflow.timeout, workflow.env) == (["c"], None, {"A": "1", "C": "3"})
    assert said(base, "\ntimeout: soon").startswith("a.local.yaml:2: timeout:")


def test_a_misplaced_secret_is_not_quoted_back():
    assert "hunter2hunter2" not in said("run: x\nenv: TOKEN=hunter2hunter2") + said(
        "run: x\nenv: {TOKEN=hunter2hunter2}"
    )


PIECES = (
    "trigger: schedule: every: at: rrule: watch: files: after: when: run: prompt: env: notify: webhook: json: "
    "heartbeat: retry: backoff: output: path: budget: hours: select: << &a *a ! ? - [ ] { } , : # ' \" | > --- "
    "~ null 5m 1 true {{ }} {% \\ é \x00 \ufeff"
)
WORDS = st.sampled_from([*PIECES.split(), "\t", "\n", "\n  ", "\n    ", "\r"])


@pytest.fixture(scope="module")
def access(tmp_path_factory):
    with opened(Store(tmp_path_factory.mktemp("store"))) as access:
        yield access


@settings(max_examples=600)
@given(st.lists(WORDS, max_size=25).map(lambda words: " ".join(words).encode()) | st.binary(max_size=40))
def test_any_file_gives_a_workflow_or_a_problem(access, content):
    workflow, problems = validate_sources(access, "a", [("a.yaml", content)])
    assert problems or workflow.action


def test_editors_leftovers_are_ignored(home):
    home.workflow("a", "run: x")
    (home.store.workflows / ".#a.yaml").symlink_to("nobody@nowhere.1234")
    for name in ("a.yaml~", ".a.yaml.swp", "#a.yaml#", "README.md"):
        home.write(f"workflows/{name}", "}{")
    with home.access() as access:
        assert [(row.id, row.state) for row in list_workflows(access)] == [("a", "active")]
        assert validate(access) == []


def test_files_that_are_not_loaded_or_cannot_be_are_named(home):
    for name in (
        "twin.yaml",
        "twin.yml",
        "wrong.yaml.txt",
        "sub/inner.yaml",
        "orphan.local.yaml",
        "archive/old.yaml",
    ):
        home.write(f"workflows/{name}", "run: x")
    os.mkfifo(home.store.workflows / "pipe.yaml")
    (home.store.workflows / "dangling.yaml").symlink_to("gone")
    home.workflow("ping", "run: x\ntrigger: {after: pong}")
    home.workflow("pong", "run: x\ntrigger: {after: ping}")
    problems = home.json("workflows", "validate", expect=4)["problems"]
    named = {problem["file"].removeprefix("workflows/").split(".")[0] for problem in problems}
    assert named == {"twin", "wrong", "sub/inner", "orphan", "pipe", "dangling", "ping", "pong"}
    states = {row["id"]: row["state"] for row in home.json("workflows", "list")}
    assert states == dict.fromkeys(["twin", "pipe", "dangling", "ping", "pong"], "invalid") | {
        "old": "archived"
    }


def test_an_edit_that_keeps_size_and_mtime_is_seen(home):
    path = home.workflow("a", "run: echo 1")
    assert home.px0("workflows", "run", "a").stdout == "1\n"
    before = path.stat()
    path.write_text("run: echo 2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert home.px0("workflows", "run", "a").stdout == "2\n"


def test_the_whole_store_has_the_problems_of_its_files_one_by_one(home):
    texts = {
        "broken": "run: x\ntrigger: {every: soon}",
        "cycle": "run: x\ntrigger: {after: cycle}",
        "fine": "run: x\ntrigger: {after: past}",
        "handler": "handler: missing",
        "orphan": "run: x\ntrigger: {after: nobody}",
        "past": "run: x\ntrigger: {at: 2001-01-01T09:00}",
        "rule": "run: x\ntrigger: {rrule: FREQ=DAILY}",
    }
    for name, text in texts.items():
        home.workflow(name, text)
    with home.access() as access:
        assert validate(access) == validate(access, list(texts))
        assert len(validate(access)) == len(texts) - 1


def test_a_secret_repeated_in_a_description_is_masked_in_the_list(home):
    home.workflow("a", "description: uses hunter2hunter2\nenv: {API_TOKEN: hunter2hunter2}\nrun: x")
    with home.access() as access:
        assert list_workflows(access)[0].description == "uses ********"


@pytest.mark.parametrize("text", ["run: echo a\n  b\n", "run:\n  echo a b\n", "run: >-\n  echo a\n  b\n"])
def test_one_command_may_be_wrapped_or_stand_under_its_key(text):
    assert loading.parse([("a.yaml", text.encode())]).valid().run == "echo a b"
