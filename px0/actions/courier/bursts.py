"""Many alerts at once become one message, and the desktop gets only a few in a minute."""

from px0.actions.message import Message, Route
from px0.durations import MINUTE
from px0.state.database import Database

POPUPS_A_MINUTE = 5
MOST_ON_A_CHANNEL = 20
_NAMED_ON_THE_DESKTOP = 8
_NAMED_ON_A_CHANNEL = 40


def _recent_popups(db: Database, now: float) -> list[float]:
    return [at for at in db.get("popups", []) if 0 <= now - at < MINUTE]


def room(db: Database, route: Route, now: float) -> int:
    """How many separate messages may go now."""
    return POPUPS_A_MINUTE - len(_recent_popups(db, now)) if route.is_desktop else MOST_ON_A_CHANNEL


def next_room(db: Database, now: float) -> float:
    return min(_recent_popups(db, now), default=now) + MINUTE


def note_sent(db: Database, route: Route, count: int, now: float) -> None:
    if route.is_desktop and count:
        db.put("popups", _recent_popups(db, now) + [now] * count)


def digest(route: Route, messages: list[Message]) -> Message:
    named = _NAMED_ON_THE_DESKTOP if route.is_desktop else _NAMED_ON_A_CHANNEL
    more = f"And {len(messages) - named} more. " if len(messages) > named else ""
    lines = [*(message.title for message in messages[:named]), f"{more}See `px0 status`."]
    return Message(f"px0 has {len(messages)} alerts", "\n".join(lines))
