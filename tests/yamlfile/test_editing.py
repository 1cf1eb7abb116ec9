import re

import pytest
import yaml
from hypothesis import given, note, settings
from hypothesis import strategies as st

from px0.errors import InvalidError
from px0.workflow.writing import to_yaml
from px0.yamlfile.editing import data_of, with_keys

NAMES = ["a", "b", "é"]
ONE_LINE = ["x", "0755", "'it''s'", '"q # r"', "日本 🙂", "http://h/#f", "~", "[1, 'b']", "[]", "!!str 5"]
# A value's lines; > stands for one step of indentation.
MANY_LINES = [
    ["|", ">one", "", "># two"],
    ["|-", ">k: v"],
    ["|+", ">kept", ""],
    [">-", ">folded", ">text"],
    ["", ">- x  # first", ">- y"],
    ["", "- x", "- k: v"],
    ["", ">starts below", ">and goes on"],
    ["[", ">x,  # first", ">y", ">]"],
]
comments = st.sampled_from(["", "", "  # note: {x}, y", " #"])
names = st.lists(st.sampled_from(NAMES), min_size=1, unique=True)
paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map(tuple)
texts = st.text("a1:#, \n\t'\"{-|é", max_size=6) | st.sampled_from(["no", "x", "two\nlines\n", "0 9 * * *"])
values = st.one_of(
    st.none(),
    texts,
    st.lists(texts, max_size=2),
    st.dictionaries(st.sampled_from(NAMES), texts, min_size=1),
)


def block_map(draw, path, indent, step):
    """Lines, each with the path of the key that owns it; a comment belongs to the map that it is in."""
    for name in draw(names):
        here, comment = (*path, name), draw(comments)
        for free in draw(st.lists(st.sampled_from(["", "# free", f"{indent}# k: v"]), max_size=1)):
            yield (*path, "#"), free
        key = indent + draw(st.sampled_from(["{}:", "{}:", '"{}":', "{} :"])).format(name)
        form = draw(st.sampled_from(["line", "lines", "empty", "flow", "tall flow", "map", "map"]))
        if form == "map" and len(path) < 2:
            yield here, key + comment
            yield from block_map(draw, here, indent + step, step)
        elif form == "flow":
            pairs = ", ".join(f"{inner}: {draw(st.sampled_from(ONE_LINE[:5]))}" for inner in draw(names))
            yield here, key + draw(st.sampled_from([" {%s}", " { %s }", " {%s,}"])) % pairs + comment
        elif form == "tall flow":
            yield here, f"{key} {{{comment}"
            for inner in (inners := draw(names)):
                comma = "," if inner != inners[-1] or draw(st.booleans()) else ""
                yield (*here, inner), f"{indent}{step}{inner}: x{comma}{draw(comments)}"
            yield here, f"{indent}{step}}}"
        elif form == "lines":
            first, *rest = draw(st.sampled_from(MANY_LINES))
            yield here, f"{key} {first}".rstrip() + comment
            yield from ((here, line and indent + re.sub("^>", step, line)) for line in rest)
        else:
            value = "" if form == "empty" else f" {draw(st.sampled_from(ONE_LINE))}"
            yield here, key + value + comment


@st.composite
def files(draw):
    start = draw(st.sampled_from([[], [], ["---"], ["# head", "--- # start"]]))
    body = list(block_map(draw, (), "", draw(st.sampled_from(["  ", "    "]))))
    end = draw(st.sampled_from([[], [], ["# tail"], ["..."]]))
    lines = [*((None, line) for line in start), *body, *((None, line) for line in end)]
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    return lines, newline, newline.join(line for _, line in lines) + newline * draw(st.booleans())


def changed(data, path, value):
    """The plain model of a change."""
    name, *rest = path
    old = data.get(name)
    if not rest:
        new = value
    elif value is not None:
        new = changed(old if isinstance(old, dict) else {}, rest, value)
    elif not isinstance(old, dict) or (new := changed(old, rest, None)) == old:
        return data
    is_gone = new is None or new == {}
    return {key: item for key, item in (data | {name: new}).items() if not (key == name and is_gone)}


@settings(max_examples=400)
@given(files(), paths, values)
def test_any_change_reads_back_and_leaves_all_other_lines_as_typed(file, path, value):
    lines, newline, text = file
    note(repr(text))
    result = with_keys(text, {".".join(path): value})
    assert data_of(result.encode(), "") == changed(data_of(text.encode(), ""), path, value)
    yaml.safe_load(result)
    assert not re.search("[\r\n]", result.replace(newline, "")) or newline not in text
    remaining = iter(result.splitlines())
    for owner, line in lines:
        if line and (owner is None or any(mine != its for mine, its in zip(owner, path, strict=False))):
            # The last entry of a map in braces gains a comma when another follows it.
            assert any(new in (line, line.replace(": x", ": x,")) for new in remaining), (text, result)


@given(st.text(), texts)
def test_any_text_reads_back_as_written(first, second):
    data = {"a": first, "b": {"c": second}, "d": [first, second, {"e": second, "f": "no"}]}
    assert data_of(to_yaml(data).encode(), "") == yaml.safe_load(to_yaml(data)) == data


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        (
            "é: 0755  # 日本\r\nb: 'x' # c\r\n",
            {"b": "y", "c.d": 1},
            "é: 0755  # 日本\r\nb: 'y' # c\r\nc:\r\n  d: 1\r\n",
        ),
        ("t: {a: 1.10, b: no}\n", {"t.a": None, "t.c": "16:00"}, 't: {b: no, c: "16:00"}\n'),
        ("\ufeff# only", {"a": True}, "\ufeff# only\na: true\n"),
        ("a: |\n  x\n\n# c\nt:\n  b: 1\n", {"a": "y", "t.b": None}, 'a: "y"\n\n# c\n'),
        ("t: {\n  a: x  # c\n}\n", {"t.b": "z"}, "t: {\n  a: x,  # c\n  b: z\n}\n"),
        ("a: x\n...\n", {"a": None}, "{}\n...\n"),
        ("a: &x one\nb: *x\n", {"b": "two", "c": "z"}, "a: &x one\nb: two\nc: z\n"),
        ("a: &x {k: v}\nb:\n  <<: *x\n", {"b.k": "w"}, "a: &x {k: v}\nb:\n  <<: *x\n  k: w\n"),
    ],
)
def test_an_edit_touches_only_its_keys(before, changes, after):
    assert with_keys(before, changes) == after


@pytest.mark.parametrize("changes", [{"a.k": "w"}, {"a": None}, {"b.j": "w"}, {"c.k": None}])
def test_a_change_that_an_alias_would_spread_is_refused(changes):
    with pytest.raises(InvalidError, match="aliases"):
        with_keys("a: &x {k: v}\nb: *x\nc:\n  <<: *x\n", changes)
