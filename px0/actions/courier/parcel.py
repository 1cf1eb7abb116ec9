"""What the courier hands to the process that makes a delivery, and what it gets back."""

import msgspec

from px0.actions.courier.outbox import COMMANDS
from px0.actions.message import Message, Route
from px0.run.runfiles import Report
from px0.state.deliveries import Kind
from px0.state.runs import Plan

_TIMEOUT = 60.0
_HOOK_TIMEOUT = 1800.0


class Parcel(msgspec.Struct):
    """Alerts have a route and messages; any other kind has the plan of the run that it follows."""

    kind: Kind
    plan: Plan | None = None
    route: Route | None = None
    messages: list[Message] = []

    @property
    def timeout(self) -> float:
        """After this its process is ended, whatever it hangs in."""
        if self.plan and self.kind in COMMANDS:
            return hook_timeout(self.plan) + _TIMEOUT
        return _TIMEOUT * max(1, len(self.messages))


class Receipt(msgspec.Struct):
    failure: Report | None = None
    sent: int = 0
    """How many of the messages went, from the first on."""


def hook_timeout(plan: Plan) -> float:
    return plan["timeout"] or _HOOK_TIMEOUT
