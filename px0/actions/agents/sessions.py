"""The conversation that a workflow with `session: continue` carries from run to run."""

import re

import msgspec

from px0.actions.agents.profiles import Format
from px0.state.database import Database
from px0.state.memory import recall
from px0.workflow.model import Repository

_GONE = re.compile(
    r"no (conversation|rollout|previous sessions?) found|(session|thread) not found|invalid session identifier",
    re.IGNORECASE,
)


class Conversation(msgspec.Struct, frozen=True):
    agent: str
    folder: str
    """Some agents find a session only from the folder in which it began."""
    id: str = ""
    """Empty for an agent that resumes by folder alone."""
    spent: float = 0
    """The cost that the agent last reported."""
    repositories: list[str | Repository] = []
    """Those that were cloned into its folder."""

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    def cost_of_turn(self, form: Format, reported: float, *, failed: bool) -> float:
        """Claude Code reports the cost of the whole session so far, to which only a failed turn adds nothing."""
        is_total = form is Format.CLAUDE and (reported > self.spent or (failed and reported == self.spent))
        return round(reported - self.spent, 6) if is_total else reported


def remembered(db: Database, workflow_id: str) -> Conversation | None:
    text = recall(db, workflow_id).session
    return msgspec.json.decode(text, type=Conversation) if text else None


def is_gone(complaint: str) -> bool:
    """Whether an agent is saying that it no longer has the session; they all prune old ones."""
    return bool(_GONE.search(complaint))
