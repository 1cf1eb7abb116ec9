"""What an action of px0's own would do, for `--dry-run`."""

from collections.abc import Mapping
from importlib import import_module

import msgspec

from px0.actions.context import RunContext
from px0.actions.failure import ActionError
from px0.actions.perform import MODULES
from px0.state.database import Database
from px0.state.runs import Plan


def describe(db: Database, plan: Plan, env: Mapping[str, str]) -> str:
    context = RunContext(db, plan, env)
    action = context.workflow.action
    try:
        text: str = import_module(MODULES[action]).preview(context)
    except ActionError as error:
        # A dry run has no items, so a template that is right may still not render.
        written = getattr(context.workflow, action)
        text = written if isinstance(written, str) else msgspec.json.encode(written).decode()
        text += f"\n(shown as written, because {error})"
    return context.masker.text(text)
