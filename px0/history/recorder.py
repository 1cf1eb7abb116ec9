"""The chore that records the pending edits of workflows that are starting in a new version."""

from px0 import chores
from px0.history.changes import save_hand_edits
from px0.history.scope import files_of
from px0.store import Store

_MANY = 50
"""Past this many, one walk of the folder is cheaper than a look at each."""


def record(store: Store, workflow_ids: list[str]) -> None:
    save_hand_edits(
        store, ["workflows"] if len(workflow_ids) > _MANY else files_of("workflows", *workflow_ids)
    )


if __name__ == "__main__":
    chores.main("history", record)
