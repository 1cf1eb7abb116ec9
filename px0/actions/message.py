"""What a notification says, and where it goes."""

from typing import NamedTuple

from px0.workflow.model import Loudness

DESKTOP = "desktop"
PATIENCE = 20.0
"""How long a notification server or a channel has to answer."""


class Message(NamedTuple):
    title: str
    body: str = ""
    loudness: Loudness = Loudness.QUIET
    link: str | None = None

    @property
    def text(self) -> str:
        """All that goes under the title."""
        return "\n".join(filter(None, (self.body, self.link)))


class Route(NamedTuple):
    channel: str
    target: str | None = None

    @property
    def name(self) -> str:
        """Only the part before a dot names a channel."""
        return self.channel.partition(".")[0]

    @property
    def is_desktop(self) -> bool:
        return self.name == DESKTOP

    def __str__(self) -> str:
        if self.is_desktop:
            return "the desktop"
        return f"{self.name} ({self.target})" if self.target else self.name
