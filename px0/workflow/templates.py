"""Checking a template before it is ever rendered. It is only parsed: compiling would evaluate its constants."""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from px0.phrasing import nearest

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

NAMES = ("workflow", "run_id", "date", "due_at", "late", "items", "carry", "env")
RESULT_NAMES = ("output", "summary", "status")
"""Only hooks and `after` workflows have a run before them to speak of."""
_TEXTS = ("workflow", "run_id", "date", "due_at")
MAX_TOKENS = 10_000


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def mistake_in(text: str, names: Collection[str]) -> str | None:
    return _mistake_in(text, tuple(names)) if is_template(text) else None


@cache
def _jinja() -> "Environment":
    from jinja2 import Environment

    return Environment()


# Through aliases, a small file can hold one long template thousands of times.
@lru_cache(maxsize=256)
def _mistake_in(text: str, names: tuple[str, ...]) -> str | None:
    from jinja2 import TemplateSyntaxError

    try:
        if len(text) > MAX_TOKENS and any(islice(_jinja().lex(text), MAX_TOKENS, None)):
            return f"has more than the limit of {MAX_TOKENS:,} words and signs inside its tags; simplify it"
        return next(_mistakes(_jinja().parse(text), names), None)
    except TemplateSyntaxError as error:
        return f"is not a valid template: {error.message} (its line {error.lineno})"
    except (RecursionError, ValueError):
        return "is too complicated a template; simplify it"


def _mistakes(tree: "nodes.Template", names: tuple[str, ...]) -> Iterator[str]:
    from jinja2 import nodes

    own, used = set(_jinja().globals), []
    fields: list[tuple[str, str]] = []
    for node, looped in _walk(tree, frozenset()):
        if isinstance(node, nodes.Name):
            if node.ctx != "load":
                own.add(node.name)
            elif node.name not in looped:
                used.append(node.name)
        elif isinstance(node, nodes.Getattr) and isinstance(node.node, nodes.Name):
            fields += [] if node.node.name in looped else [(node.node.name, node.attr)]
        elif isinstance(node, nodes.Macro):
            own |= {node.name, "caller", "varargs", "kwargs"}
        elif isinstance(node, nodes.Filter | nodes.Test):
            kind = "filter" if isinstance(node, nodes.Filter) else "test"
            offered = _jinja().filters if kind == "filter" else _jinja().tests
            if node.name not in offered:
                yield f'uses the unknown {kind} "{node.name}"{nearest(node.name, list(offered))}'
        elif isinstance(node, nodes.Include | nodes.Import | nodes.FromImport | nodes.Extends):
            yield "draws on another template, which px0 does not offer; write the text here"
    for name, field in fields:
        if name in _TEXTS and name not in own and not hasattr(str, field):
            yield f'uses "{name}.{field}", but "{name}" is text, and has no fields'
    for name in (name for name in used if name not in own and name not in names):
        if name in RESULT_NAMES:
            yield f'uses "{name}", which only hooks and `after` workflows have'
        else:
            remedy = nearest(name, names) or f"; the names here are {', '.join(names)}"
            yield f'uses the unknown name "{name}"{remedy}'


def _walk(tree: "nodes.Node", looped: frozenset[str]) -> "list[tuple[nodes.Node, frozenset[str]]]":
    """Each node in reading order, with the names that the loops around it define."""
    from jinja2 import nodes

    found, waiting = [], [(tree, looped)]
    while waiting:
        node, looped = waiting.pop()
        found.append((node, looped))
        children = [(child, looped) for child in node.iter_child_nodes()]
        if isinstance(node, nodes.For):
            targets = (node.target, *node.target.find_all(nodes.Name))
            inside = looped | {"loop", *(name.name for name in targets if isinstance(name, nodes.Name))}
            children = [(node.iter, looped)]
            children += [(child, inside) for child in node.iter_child_nodes(exclude=("target", "iter"))]
        waiting += reversed(children)
    return found
