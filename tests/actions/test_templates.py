import json
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from px0.actions.failure import ActionError
from px0.actions.templates import placing, rendering
from px0.actions.templates.placing_yaml import in_yaml
from px0.actions.templates.rendering import pieces
from px0.workflow import templates
from px0.workflow.templates import NAMES, mistake_in
from tests.support.sending import NASTY

AWKWARD = st.lists(
    st.sampled_from([*"\"'\\/.~\n\r\0{}%#&?:- \x85\u2028é😀", "..", "{{", "a", ": ", "$("]), max_size=8
).map("".join)
quickly = hypothesis_settings(max_examples=60)


def text(template, **values):
    return placing.in_text(pieces(template, values))


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ itmes }}", 'unknown name "itmes"; did you mean "items"?'),
        ("{{ output }}", "only hooks"),
        ("{% for item in items %}{% endfor %}{{ item }}", 'unknown name "item"'),
        ("{% if late %}{{ date | uper }}{% endif %}", 'unknown filter "uper"'),
        ("{% include 'x' %}", "another template"),
        ("{{ date", "not a valid template"),
        ("{{ " + "(" * 3000 + " }}", "too complicated"),
        ("{{ [" + "1," * 50_000 + "] }}", "limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_a_template_is_named(template, said):
    assert said in mistake_in(template, NAMES)


@pytest.mark.parametrize(
    "template",
    [
        "{{ 9**9**9**9 }}",
        "{% if 9**9**9**9 %}{% endif %}",
        "{% autoescape 9**9**9**9 > 1 %}{% endautoescape %}",
        "{{ 'a' | center(999999999999) }}",
        "{% set n = 1 %}{% for a, b in items if a %}{{ loop.index + n }}{{ b }}{% endfor %}",
        "{% macro line(x) %}{{ x }}{% endmacro %}{{ line(range(3)) }}",
    ],
)
def test_checking_a_template_evaluates_none_of_it(template):
    assert mistake_in(template, NAMES) is None


def test_a_value_is_never_rendered_again():
    assert text("<{{ v }}>", v=NASTY) == f"<{NASTY}>"


def test_data_is_shown_as_json_and_a_field_comes_before_a_method():
    assert text("{{ v }} {{ v.items }} {{ v.no }}", v={"items": [True], "no": None}) == (
        '{"items": [true], "no": null} [true] '
    )


def test_a_missing_field_can_be_asked_for_but_not_printed():
    assert text("{% if v.x %}{{ v.x }}{% endif %}{{ v.x | default('-') }}{{ 1 if v.x }}", v={}) == "-"


@pytest.mark.parametrize(
    "template", ["{{ v.x }}", "{{ [v.x] }}", "{{ 'a'.title }}", "{{ v.__class__ }}", "{{ 1/0 }}"]
)
def test_a_template_that_cannot_be_filled_in_fails_for_good(template):
    with pytest.raises(ActionError, match="cannot be filled in") as caught:
        text(template, v={})
    assert caught.value.permanent


@quickly
@given(AWKWARD)
def test_any_value_survives_json_a_form_and_a_url(value):
    template = """{% macro m() %}{{ v }}{% endmacro %}{"a": "\\"{{ v }}", "b": {{ v }}, "c": {{ [v] | tojson }},
        "d": "{{ m() }}", "e": "{% filter default %}{{ v }}{% endfilter %}"}"""
    body = json.loads(placing.in_json(pieces(template, {"v": value})))
    assert body == {"a": '"' + value, "b": value, "c": [value], "d": value, "e": value}
    form = placing.in_form(pieces("a={{ v }}&b={{ v | urlencode }}", {"v": value}))
    assert parse_qs(form, keep_blank_values=True) == {"a": [value], "b": [value]}
    url = urlsplit(placing.in_url(pieces("https://h/a/{{ v }}/z?q={{ v }}", {"v": value})))
    assert [unquote(part) for part in url.path.split("/")] == ["", "a", value, "z"]
    assert ".." not in url.path.split("/")
    assert parse_qs(url.query, keep_blank_values=True) == {"q": [value]}


def test_a_url_may_start_with_a_value_and_safe_keeps_slashes():
    values = {"base": "https://h:1/x", "repo": "a/b", "host": "h:8"}
    assert (
        placing.in_url(pieces("{{ base }}/{{ repo | safe }}/{{ repo }}", values)) == "https://h:1/x/a/b/a%2Fb"
    )
    assert placing.in_url(pieces("https://{{ host }}/{{ host }}", values)) == "https://h:8/h%3A8"


@quickly
@given(AWKWARD, st.sampled_from(["{{ v }}", "{{ v }}/f", ".{{ v }}/f", "{{ v }}{{ v }}/f", "{{ v | safe }}"]))
def test_no_value_leads_out_of_the_folder(value, template):
    path = placing.in_path(pieces(template, {"v": value}), Path("/out"))
    assert path.parts[:2] == ("/", "out")
    assert len(path.parts) > 2
    assert ".." not in path.parts
    assert "\0" not in str(path)


def test_the_author_of_a_path_may_leave_the_folder():
    assert placing.in_path(pieces("~/{{ v }}.md", {"v": ".a/b"}), Path("/out")) == Path.home() / "_a_b.md"


@quickly
@given(AWKWARD)
def test_any_value_survives_yaml(value):
    template = (
        "# about {{ v }}\na: {{ v }}\nb: 'x {{ v }}' # kept\nc: |\n  {{ v }}\n\nd: [{{ v }}, 2]\n"
        "e: &e {{ [v] }}\nf: *e\ng: {{ 3 }}\n"
    )
    written = in_yaml(pieces(template, {"v": value}), is_workflow=False)
    assert "# kept" in written
    assert yaml.safe_load(written) == {
        "a": value,
        "b": f"x {value}",
        "c": f"{value}\n",
        "d": [value, 2],
        "e": [value],
        "f": [value],
        "g": 3,
    }


def test_a_value_in_a_new_workflow_is_neither_template_nor_shell():
    template = "prompt: Read {{ v }}\nenv:\n  V: {{ v }}\nrun: [echo, {{ v }}]\n"
    made = yaml.safe_load(in_yaml(pieces(template, {"v": NASTY}), is_workflow=True))
    assert (text(made["prompt"]), made["env"], made["run"]) == (
        f"Read {NASTY}",
        {"V": NASTY},
        ["echo", NASTY],
    )
    assert in_yaml(pieces("run: cat {{ v }}", {"v": "a/b.txt"}), is_workflow=True) == 'run: "cat a/b.txt"'
    with pytest.raises(ActionError, match="would be read by the shell"):
        in_yaml(pieces("run: echo {{ v }}", {"v": NASTY}), is_workflow=True)


def test_long_values_give_distinct_names_that_a_disk_takes(tmp_path):
    for last in "ab":
        placing.in_path(rendering.pieces("{{ title }}.md", {"title": "語" * 120 + last}), tmp_path).touch()
    assert len(list(tmp_path.glob("語語*.md"))) == 2


def test_a_field_of_a_plain_text_is_a_mistake_before_any_run():
    assert '"workflow" is text' in templates.mistake_in("{{ workflow.id }}", templates.NAMES)
    assert templates.mistake_in("{{ date.replace('-', '') }}", templates.NAMES) is None
    loop = "{% for workflow in items %}{{ workflow.id }}{% endfor %}"
    assert templates.mistake_in(loop, templates.NAMES) is None
