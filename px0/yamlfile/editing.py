"""Changing keys in a YAML file's text. Only the characters of the change are touched.

Each way of making a change is tried in turn, and the first that reads back as intended is taken.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from px0.errors import InvalidError
from px0.problems import Problem, ProblemsError
from px0.yamlfile import tree
from px0.yamlfile.spans import Span, root_of
from px0.yamlfile.spelling import after_colon, entry, inline

_BOM = "\ufeff"
_GAP = r"(?:\s|#[^\n]*\n)*"


def with_keys(text: str, changes: Mapping[str, Any], label: str = "the file") -> str:
    """Set each dotted key; None removes it, and any map that this leaves empty. Raises InvalidError."""
    bom, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    # Setting first keeps a map in its place when its only key is exchanged for another.
    for key, value in sorted(changes.items(), key=lambda change: change[1] is None):
        text = _changed(text, key.split("."), value, label)
    return bom + text


def data_of(source: bytes, label: str) -> dict[str, Any]:
    """Maps, lists, None and the text of every other value. Raises ProblemsError."""
    problems: list[Problem] = []
    data = _data(tree.parse(source, label, problems))
    if not isinstance(data, dict):
        problems.append(Problem(label, 1, "", "wants `key: value` lines"))
    if problems:
        raise ProblemsError(problems)
    return dict(data)


def _data(node: tree.Node) -> Any:
    if isinstance(node.value, dict):
        return {name: _data(child) for name, child in node.value.items()}
    if isinstance(node.value, list):
        return list(map(_data, node.value))
    return None if node.is_null else node.value


def _changed(text: str, path: list[str], value: Any, label: str) -> str:
    wanted = parent = data_of(text.encode(), label)
    *parents, name = path
    for step in parents:
        if not isinstance(parent.get(step), dict):
            if value is None:
                return text
            parent[step] = {}
        parent = parent[step]
    if value is None:
        if name not in parent:
            return text
        del parent[name]
    else:
        as_read = data_of(f"value: {inline(value)}".encode(), label)["value"]
        if name in parent and parent[name] == as_read:
            return text
        parent[name] = as_read
    for attempt in _Splicer(text).attempts(path, value):
        with suppress(ProblemsError):
            if _same(data_of(attempt.encode(), label), wanted):
                return _changed(attempt, parents, None, label) if parents and not parent else attempt
    raise InvalidError(
        f"{label}: {'.'.join(path)} cannot be changed without touching other values, as happens with"
        " anchors and aliases; change it in an editor"
    )


def _same(found: Any, wanted: Any) -> bool:
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[name], wanted[name]) for name in wanted)
    # A block map that has lost its last key reads as null.
    return bool(found == wanted or (found is None and wanted == {}))


def _nested(path: list[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


class _Splicer:
    """Offers texts that may have the change, the best-looking first."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indents = re.search(r"(?m)^[^\s#].*:\s*\n( +)[^\s#-]", text)
        self.step = indents[1] if indents else "  "

    def splice(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new.replace("\n", self.newline) + self.text[end:]

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        return position + len(re.split(r"\r?\n", self.text[position:], maxsplit=1)[0])

    def indent_of(self, key: Span) -> str:
        return " " * (key.start - self.line_start(key.start))

    def attempts(self, path: list[str], value: Any) -> Iterator[str]:
        span = root_of(self.text)
        if span.pairs is None:
            lines = entry(path[0], _nested(path[1:], value), "", self.step) + "\n"
            is_open = span.start == len(self.text) and self.text[-1:] not in ("", "\n")
            yield self.splice(span.start, span.end, "\n" * is_open + lines)
            return
        for depth, name in enumerate(path, 1):
            index, inner = span.index_of(name), _nested(path[depth:], value)
            if index is None:
                yield from self.insertions(span, name, inner) if value is not None else ()
                return
            assert span.pairs
            key, old = span.pairs[index]
            if depth == len(path) and value is None:
                yield from self.removals(span, key, old)
            elif depth == len(path) or old.pairs is None:
                yield from self.replacements(span, key, old, inner)
                return
            span = old

    def insertions(self, parent: Span, name: str, value: Any) -> Iterator[str]:
        pairs = parent.pairs or []
        one_line = f"{inline(name, in_flow=True)}: {inline(value, in_flow=parent.is_flow)}"
        if parent.is_flow:
            position = pairs[-1][1].end if pairs else parent.end - 1
            if pairs and parent.end > (end := self.line_end(position)):
                # A map in braces that has a line for each key gets another line.
                rest = self.text[position:end]
                comma = rest.lstrip().startswith(",")
                line = f"\n{self.indent_of(pairs[-1][0])}{one_line}"
                yield self.splice(position, end, f"{rest}{line}," if comma else f",{rest}{line}")
            yield self.splice(position, position, ", " * bool(pairs) + one_line)
            return
        indent, end = self.indent_of(pairs[0][0]), self.line_end(parent.end)
        for new in (entry(name, value, indent, self.step), one_line):
            yield self.splice(end, end, f"\n{indent}{new}")
        # A `|` block that ends the file without a line end would gain one from anything put after it.
        yield self.splice(pairs[0][0].start, pairs[0][0].start, f"{one_line}\n{indent}")

    def replacements(self, parent: Span, key: Span, old: Span, value: Any) -> Iterator[str]:
        quote = old.style if old.style in ("'", '"') else ""
        one_line = inline(value, in_flow=parent.is_flow, quote=quote)
        block = after_colon(value, self.indent_of(key), self.step)
        colon = self.text.find(":", key.end) + 1
        is_inline = old.is_flow or (old.text is not None and old.style not in ("|", ">"))
        if old.text is None and not is_inline and isinstance(value, list) and value:
            dash = "\n" + self.indent_of(old) + "- "
            yield self.splice(old.start, old.end, "- " + dash.join(map(inline, value)))
        if not parent.is_flow and not old.is_flow and ("\n" in block or not is_inline):
            # The comment on the key's line stays on that line.
            end = self.line_end(old.end)
            rest = self.text[old.end : end] if is_inline else self.text[colon : self.line_end(colon)]
            comment = re.search(r"\s+#.*", rest)
            first, line_end, others = block.partition("\n")
            yield self.splice(colon, end, first + (comment[0] if comment else "") + line_end + others)
        if is_inline:
            yield self.splice(old.start, old.end, " " * (old.start == colon) + one_line)
        yield self.splice(key.end, old.end, f": {one_line}")

    def removals(self, parent: Span, key: Span, old: Span) -> Iterator[str]:
        text = self.text
        if not parent.is_flow:
            yield text[: self.line_start(key.start)] + text[old.end :].partition("\n")[2]
            # A `...` line is an error unless something comes before it.
            yield self.splice(key.start, old.end, "{}")
        elif comma := re.match(rf"({_GAP}), *", text[old.end :]):
            yield text[: key.start] + comma[1].lstrip(" ") + text[old.end + comma.end() :]
        else:
            yield re.sub(r", *\Z", "", text[: key.start]) + text[old.end :]
