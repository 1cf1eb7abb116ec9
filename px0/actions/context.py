"""A run as px0's own commands see it: its plan, its workflow, and the names of its templates."""

import os
from collections.abc import Mapping
from pathlib import Path

from px0.errors import Px0Error
from px0.state import runs
from px0.state.database import Database
from px0.state.runs import Plan
from px0.workflow import settings
from px0.workflow.catalog import decode_spec


class RunContext:
    def __init__(self, db: Database, plan: Plan, env: Mapping[str, str] = os.environ) -> None:
        self.db, self.store, self.plan, self.env = db, db.store, plan, env
        self.workflow = decode_spec(plan["spec"])
        self.config, _ = settings.in_force(db)

    @classmethod
    def of_open_run(cls, db: Database, run_id: str) -> "RunContext":
        plan = runs.plan_of(db, run_id)
        if plan is None:
            raise Px0Error(f"run {run_id} is not under way")
        return cls(db, plan)

    def output_path(self) -> Path | None:
        output = self.workflow.output
        return self.store.resolve(self.config.output.path) / output.path if output and output.path else None
