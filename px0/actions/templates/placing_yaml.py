"""Values in a YAML file. It is parsed with a marker for each, so that no value has a say in its structure."""

import json
import os
import re
from collections.abc import Iterator

import yaml

from px0.actions.failure import ActionError
from px0.actions.templates.placing import on_one_line
from px0.actions.templates.rendering import Origin, Piece, as_json

Keys = tuple[str, ...]
_INERT = re.compile(r"[\w@+=:,.-]*")
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_COMMANDS = ("run", "check", "command")
_TEXT_TEMPLATES = ("prompt", "context", "notify")
_PLACED_TEMPLATES = ("webhook", "output", "create")


def in_yaml(pieces: list[Piece], *, is_workflow: bool) -> str:
    """Comments and layout stay; each scalar that holds a value is written anew, quoted."""
    nonce = "v" + os.urandom(8).hex()
    marker = re.compile(rf"{nonce}([0-9]+)x")
    draft = "".join(p if p.is_vouched_for else f"{nonce}{index}x" for index, p in enumerate(pieces))

    def around(text: str) -> str:
        return marker.sub(lambda found: _UNPRINTABLE.sub(" ", on_one_line(pieces[int(found[1])])), text)

    parts, done = [], 0
    for node, keys in _scalars(draft):
        if not marker.search(node.value):
            continue
        start, end = node.start_mark.index, node.end_mark.index
        # A node's span takes in its anchor or tag, and a block's the line breaks after it.
        prefix = re.match(r"(?:[&!]\S*\s+)*", draft[start:end])
        parts += [around(draft[done:start]), prefix[0] if prefix else ""]
        parts += [_rewritten(node, keys if is_workflow else (), marker, pieces)]
        parts += ["\n" if node.style in ("|", ">") else ""]
        done = end
    return "".join([*parts, around(draft[done:])])


def _scalars(draft: str) -> Iterator[tuple[yaml.ScalarNode, Keys]]:
    """In the order of the text, each with the keys that lead to it."""
    try:
        roots = list(yaml.compose_all(draft))
    except (yaml.YAMLError, RecursionError) as error:
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise ActionError(f"the template does not give valid YAML: {problem}", permanent=True) from None
    waiting: list[tuple[yaml.Node, Keys]] = [(root, ()) for root in reversed(roots)]
    seen = set()
    while waiting:
        node, keys = waiting.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            yield node, keys
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(item, (*keys, "-")) for item in reversed(node.value)]
        else:
            for key, value in reversed(node.value):
                waiting += [(value, (*keys, str(key.value))), (key, ())]


def _rewritten(node: yaml.ScalarNode, keys: Keys, marker: re.Pattern[str], pieces: list[Piece]) -> str:
    if not node.style and (alone := marker.fullmatch(node.value)):
        piece = pieces[int(alone[1])]
        data = json.loads(piece if piece.origin is Origin.TOJSON else as_json(piece.data))
        return _flow(_guarded_data(data, keys))
    return _flow(marker.sub(lambda found: _guarded(pieces[int(found[1])], keys), node.value))


def _guarded_data(data: object, keys: Keys) -> object:
    if isinstance(data, dict):
        return {key: _guarded_data(item, (*keys, key) if keys else ()) for key, item in data.items()}
    if isinstance(data, list):
        return [_guarded_data(item, (*keys, "-") if keys else ()) for item in data]
    return _guarded(data, keys) if isinstance(data, str) else data


def _guarded(value: str, keys: Keys) -> str:
    """A workflow is read once more, by the shell and as templates; the value must survive that too."""
    if not keys or keys[0] == "env" or (_INERT.fullmatch(value) and value != ".."):
        return value
    key = keys[1] if keys[0] == "on_success" and len(keys) > 1 else keys[0]
    if key in _PLACED_TEMPLATES or (key in _TEXT_TEMPLATES and ("{" in value or keys[-1] == "link")):
        return "{{ " + as_json(value) + " }}"
    if keys[-1] in _COMMANDS and not _INERT.fullmatch(value.replace("/", "")):
        raise ActionError(
            f"a value in the new workflow's `{keys[-1]}` would be read by the shell; "
            "pass it through `env`, or write the command as a list",
            permanent=True,
        )
    return value


def _flow(data: object) -> str:
    """JSON is YAML, once the characters that YAML does not take as they are have been escaped."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", as_json(data))
