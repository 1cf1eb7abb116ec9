"""Reading what each kind of agent prints."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from px0.actions.agents.profiles import Format

Event = dict[str, Any]

_TELLING_KEYS = {"type", "result", "response", "error", "session_id"}


class Reply(NamedTuple):
    answer: str | None = None
    error: str | None = None
    cost: float | None = None
    """In US dollars."""
    denied: tuple[str, ...] = ()
    session: str | None = None


def read(form: Format, printed: str) -> Reply:
    """Output with none of an agent's JSON in it is plain text, as when `agent_args` ask for that."""
    events = [] if form is Format.TEXT else _events(printed)
    if any(event.keys() & _TELLING_KEYS for event in events):
        return _READERS[form](events)
    return Reply(answer=printed if form is Format.TEXT or printed.strip() else None)


def _events(printed: str) -> list[Event]:
    """Every JSON object that starts a line, or is in an array that does; notices between them are passed over."""
    decoder, start = json.JSONDecoder(), 0
    values: list[object] = []
    while start < len(printed):
        if printed[start] in "{[":
            with suppress(ValueError, RecursionError):
                value, start = decoder.raw_decode(printed, start)
                values += value if isinstance(value, list) else [value]
        start = printed.find("\n", start) + 1 or len(printed)
    return [value for value in values if isinstance(value, dict)]


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str) -> str | None:
    found = _at(value, *path)
    return found if isinstance(found, str) else None


def _list(value: Any, *path: str) -> list[Any]:
    found = _at(value, *path)
    return found if isinstance(found, list) else []


def _dollars(value: Any, *path: str) -> float | None:
    found = _at(value, *path)
    return float(found) if isinstance(found, int | float) and math.isfinite(found) and found >= 0 else None


def _of_type(events: list[Event], *kinds: str) -> list[Event]:
    return [event for event in events if event.get("type") in kinds]


def _last(events: list[Event]) -> Event:
    return events[-1] if events else {}


def _tools(names: list[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _claude(events: list[Event]) -> Reply:
    result = _last([event for event in events if event.get("type", "result") == "result"])
    subtype = _text(result, "subtype") or ""
    cause = _text(result, "result") or "; ".join(map(str, _list(result, "errors"))) or subtype or "an error"
    return Reply(
        answer=_text(result, "result"),
        error=cause if result.get("is_error") or subtype.startswith("error") else None,
        cost=_dollars(result, "total_cost_usd"),
        denied=_tools([_text(denial, "tool_name") for denial in _list(result, "permission_denials")]),
        session=_text(result, "session_id"),
    )


def _codex(events: list[Event]) -> Reply:
    items = [event["item"] for event in _of_type(events, "item.completed") if _text(event, "item", "type")]
    # It also reports errors that it then recovers from, so only the last word counts.
    ending = _last(_of_type(events, "turn.completed", "turn.failed", "error"))
    cause = _text(ending, "error", "message") or _text(ending, "message") or "its turn did not complete"
    return Reply(
        answer=_text(_last(_of_type(items, "agent_message")), "text"),
        error=None if ending.get("type") == "turn.completed" else cause,
        denied=_tools([item["type"] for item in items if item.get("status") == "declined"]),
        session=_text(_last(_of_type(events, "thread.started")), "thread_id"),
    )


def _gemini(events: list[Event]) -> Reply:
    result = events[-1]
    used = _at(result, "stats", "tools", "byName")
    rejected = (
        [name for name in used if _at(used, name, "decisions", "reject")] if isinstance(used, dict) else []
    )
    return Reply(
        answer=_text(result, "response"),
        error=(_text(result, "error", "message") or str(result["error"])) if result.get("error") else None,
        denied=_tools(rejected),
        session=_text(result, "session_id"),
    )


def _opencode(events: list[Event]) -> Reply:
    # What it says in earlier steps is talk between tool calls.
    last_step = max((at for at, event in enumerate(events) if event.get("type") == "step_start"), default=0)
    texts = [_text(event, "part", "text") or "" for event in _of_type(events[last_step:], "text")]
    costs = [_dollars(event, "part", "cost") or 0 for event in _of_type(events, "step_finish")]
    failure = _last(_of_type(events, "error"))
    cause = _text(failure, "error", "data", "message") or _text(failure, "error", "name") or "an error"
    refused = [
        _text(event, "part", "tool")
        for event in _of_type(events, "tool_use")
        if (_text(event, "part", "state", "error") or "").startswith(_OPENCODE_REFUSALS)
    ]
    return Reply(
        answer="\n\n".join(texts) or None,
        error=cause if failure else None,
        cost=sum(costs) if costs else None,
        denied=_tools(refused),
        session=_text(events[-1], "sessionID"),
    )


_OPENCODE_REFUSALS = ("The user rejected permission", "The user has specified a rule")
_READERS: dict[Format, Callable[[list[Event]], Reply]] = {
    Format.CLAUDE: _claude,
    Format.CODEX: _codex,
    Format.GEMINI: _gemini,
    Format.OPENCODE: _opencode,
}
