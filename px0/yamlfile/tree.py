"""YAML as a tree of untyped text that remembers its lines.

The tree is built from the parser's events, so the limits hold before any memory is spent.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from px0.problems import Problem, ProblemsError
from px0.yamlfile.sources import MAX_BYTES, decode

MAX_DEPTH = 32
MAX_NODES = 10_000
NO_BREAK_SPACE = "has a no-break space, as text from a web page does; retype it as a plain space"
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH}"
_QUOTE_IT = "put the value in quotes"


class Node(NamedTuple):
    value: "str | list[Node] | dict[str, Node]"
    file: str
    line: int
    """Of its key, if it has one."""
    plain: bool = False
    """Text typed without quotes."""
    removal: bool = False
    """A null in a `.local` file."""
    joined: bool = False
    """Plain lines under their key, which YAML makes one line of."""

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in ("", "~", "null", "Null", "NULL")

    def find(self, key: str) -> "Node":
        """The node at a dotted key, or the deepest one on the way to it."""
        node = self
        for name in key.split("."):
            if isinstance(node.value, list) and name.isdigit() and int(name) < len(node.value):
                node = node.value[int(name)]
            elif isinstance(node.value, dict) and name in node.value:
                node = node.value[name]
            else:
                break
        return node


def parse(source: bytes, file: str, problems: list[Problem]) -> Node:
    """Adds to `problems` what leaves the rest readable, and raises ProblemsError for what does not."""
    if len(source) > MAX_BYTES:
        message = f"is larger than the limit of {MAX_BYTES // 1024} KiB; move long text to a file of its own"
        raise ProblemsError([Problem(file, 1, "", message)])
    try:
        return _Builder(yaml.parse(source, Loader=yaml.CBaseLoader), file, problems).document()
    except yaml.MarkedYAMLError as error:
        raise ProblemsError([_syntax_problem(error, decode(source).split("\n"), file)]) from None
    except yaml.reader.ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        message = f"is not plain text ({error.reason}); save the file as UTF-8"
        raise ProblemsError([Problem(file, line, "", message)]) from None


def merge(base: Node | None, over: Node) -> Node:
    """Maps merge, anything else replaces, and null removes."""
    if not isinstance(over.value, dict):
        return over._replace(removal=over.is_null)
    if base is None or not isinstance(base.value, dict):
        base = over._replace(value={})
    entries = dict(base.value) if isinstance(base.value, dict) else {}
    for key, node in over.value.items():
        entries[key] = merge(entries.get(key), node)
    return base._replace(value=entries)


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], file: str, problems: list[Problem]) -> None:
        self.events, self.file, self.problems = events, file, problems
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.count = self.deepest = 0

    def document(self) -> Node:
        root = None
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self.node(event, 1, "")
            if node.is_null:
                continue
            if root is not None:
                raise self.refusal(node.line, "", "starts a second document; give each a file of its own")
            root = node
        return root or Node({}, self.file, 1)

    def refusal(self, line: int, key: str, message: str) -> ProblemsError:
        return ProblemsError([Problem(self.file, line, key, message)])

    def spend(self, nodes: int, depth: int, line: int) -> None:
        self.count += nodes
        self.deepest = max(self.deepest, depth)
        if self.count > MAX_NODES:
            raise self.refusal(line, "", f"has more than the limit of {MAX_NODES:,} nodes after aliases")
        if depth > MAX_DEPTH:
            raise self.refusal(line, "", _TOO_DEEP)

    def node(self, event: yaml.NodeEvent, depth: int, key: str) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refusal(line, key, f"starts with *, which YAML reads as an alias; {_QUOTE_IT}")
            node, size, height = self.anchors[event.anchor]
            self.spend(size, depth + height, line)
            return node
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            self.problems.append(Problem(self.file, line, key, f"starts with !, a YAML tag; {_QUOTE_IT}"))
        before, deepest_outside, self.deepest = self.count, self.deepest, 0
        self.spend(1, depth, line)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value, self.file, line, plain=not event.style and not event.tag)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node([self.node(item, depth + 1, key) for item in self.children()], self.file, line)
        else:
            node = Node(self.entries(depth + 1, key), self.file, line)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.count - before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_outside)
        return node

    def children(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self.events), yaml.NodeEvent):
            yield event

    def entries(self, depth: int, parent: str) -> dict[str, Node]:
        own: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        children = self.children()
        for event in children:
            name = self.node(event, depth, parent)
            if not isinstance(name.value, str):
                raise self.refusal(
                    name.line, parent, f"starts with {{{{, which YAML reads as a map; {_QUOTE_IT}"
                )
            key = f"{parent}.{name.value}" if parent else name.value
            start = next(children)
            value = self.node(start, depth, key)
            joined = value.plain and bool(start.end_mark and name.line < value.line <= start.end_mark.line)
            value = value._replace(line=name.line, joined=joined)
            if start.start_mark and event.end_mark and start.start_mark.index == event.end_mark.index:
                message = f"has text that is no `key: value`; if a comma is part of a value, {_QUOTE_IT}"
                raise self.refusal(name.line, parent, message)
            sources = value.value if isinstance(value.value, list) else [value]
            if name.value == "<<" and all(isinstance(source.value, dict) for source in sources):
                for source in reversed(sources):
                    inherited.update(source.value if isinstance(source.value, dict) else {})
            elif name.value in own:
                message = f"is also set on line {own[name.value].line}; keep one of the two"
                self.problems.append(Problem(self.file, name.line, key, message))
            else:
                own[name.value] = value
        return inherited | own


_SYNTAX_HINTS = (
    (r"^ *\t", "is indented with a tab; YAML needs spaces"),
    (r"^[\s\w.:-]*\u00a0", NO_BREAK_SPACE),
    ("^```", "is a Markdown code fence; remove this line and its twin"),
    (r"^(<{7}|={7}|>{7})", "holds a merge conflict; resolve it"),
    ("(:|-|\\[|,) +[“”‘’„]", "has typographic quotes; use straight ones (\" or ')"),
    (r"^\s*[\w.]+:[^\s/]", "needs a space after the colon"),
    (r"^\s*[\w.]+\s*=", "uses = where YAML wants a colon and a space"),
    (
        r"^\s*(- +|[\w.]+: +)([*@%`]|\{\{|\[ )|[{,] *\w+: +([*@]|\{\{)",
        f"is not valid YAML as typed; {_QUOTE_IT}",
    ),
    (
        r"""^\s*[\w.]+: +("(\\.|[^"\\])*"|'[^']*') +[^\s#]""",
        "goes on after its closing quote; put all of it in quotes",
    ),
    (r"^\s*[\w.]+: +[^\s\"'{\[].*:( |$)", f'holds ": ", which YAML reads as a new key; {_QUOTE_IT}'),
)


def _syntax_problem(error: yaml.MarkedYAMLError, lines: list[str], file: str) -> Problem:
    last = max(0, len(lines) - 1 - (not lines[-1]))
    marks = [min(mark.line, last) for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    for number in (*marks, marks[0] - 1):
        text = lines[number][:500].rstrip() if 0 <= number < len(lines) else ""
        for pattern, hint in _SYNTAX_HINTS:
            if re.search(pattern, text):
                key = re.match(r"\s*(\w+):", text)
                return Problem(file, number + 1, key[1] if key else "", hint)
    if "nesting depth" in (error.problem or ""):
        return Problem(file, marks[0] + 1, "", _TOO_DEEP)
    unclosed = "end of stream" in (error.problem or "")
    message = f"is not valid YAML: {error.problem}; check the indentation, quotes and brackets"
    return Problem(file, marks[-1 if unclosed else 0] + 1, "", message)
