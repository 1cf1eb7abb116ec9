"""A run as px0's own commands see it: its plan, its workflow, and the names of its templates."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack
from zoneinfo import ZoneInfo

from px0.clock import iso
from px0.errors import Px0Error
from px0.files import write_private
from px0.masking import Masker
from px0.run.runfiles import Report, Scratch, read_small, scratch
from px0.state import runs
from px0.state.database import Database
from px0.state.memory import Memory, recall
from px0.state.runs import Plan
from px0.workflow import settings
from px0.workflow.catalog import decode_spec
from px0.workflow.secrets import masker_for, variable_secrets
from px0.workflow.templates import is_template

if TYPE_CHECKING:
    from px0.actions.templates.rendering import Piece

MAX_OUTPUT = 16 << 20


def memory_of(db: Database, plan: Plan) -> Memory:
    """The since-marks and carry as the run got them, even once it has ended and moved them on."""
    if "given" not in plan:
        return recall(db, plan["workflow"])
    since_time, since_commit, carry = plan["given"]
    return Memory(since_time=since_time, since_commit=since_commit, carry=bytes.fromhex(carry))


class RunContext:
    def __init__(
        self, db: Database, plan: Plan, env: Mapping[str, str] = os.environ, secrets: Iterable[str] = ()
    ) -> None:
        self.db, self.store, self.plan, self.env = db, db.store, plan, env
        self.workflow = decode_spec(plan["spec"])
        self.config, _ = settings.in_force(db)
        self._secrets = [*plan["secrets"], *secrets]

    @classmethod
    def of_open_run(cls, db: Database, run_id: str) -> "RunContext":
        plan = runs.plan_of(db, run_id)
        if plan is None:
            raise Px0Error(f"run {run_id} is not under way")
        return cls(db, plan)

    @cached_property
    def masker(self) -> Masker:
        found = self._secrets + variable_secrets(self.workflow, self.env)
        found += masker_for(self.store, self.config, self.workflow).secrets
        return Masker(found).in_every_spelling()

    @cached_property
    def due(self) -> datetime:
        """In the workflow's zone."""
        return datetime.fromtimestamp(self.plan["due_at"], ZoneInfo(self.plan["zone"]))

    @cached_property
    def values(self) -> dict[str, Any]:
        """The names of its templates."""
        plan, upstream = self.plan, self.plan.get("upstream")
        return {
            "workflow": plan["workflow"],
            "run_id": plan["run"],
            "date": self.due.date().isoformat(),
            "due_at": iso(plan["due_at"]),
            "late": plan["late"],
            "items": json.loads(read_small(self.env.get("PX0_ITEMS_FILE", ""), -1) or b"[]"),
            "carry": (memory_of(self.db, plan).carry or b"").decode(errors="replace"),
            "env": dict(self.env),
            "output": self._output_of(upstream["output_file"]) if upstream else "",
            "summary": (upstream and upstream["summary"]) or "",
            "status": upstream["status"] if upstream else "",
        }

    def _output_of(self, path: str) -> object:
        content = b""
        if os.path.isfile(path):
            with open(path, "rb") as file:
                content = file.read(MAX_OUTPUT + 1)
        if len(content) > MAX_OUTPUT:
            from jinja2 import StrictUndefined

            return StrictUndefined(f"the output is larger than the limit of {MAX_OUTPUT >> 20} MiB")
        return self.masker.text(content.decode(errors="replace")).rstrip("\n")

    def pieces(self, template: str, **more: Any) -> "list[Piece]":
        from px0.actions.templates import rendering

        return rendering.pieces(template, self.values | more)

    def render(self, template: str) -> str:
        """As plain text. Raises ActionError."""
        return "".join([*self.pieces(template), ""]) if is_template(template) else template

    def render_data(self, data: Any) -> Any:
        """JSON-like data whose strings are templates."""
        if isinstance(data, dict):
            return {name: self.render_data(item) for name, item in data.items()}
        if isinstance(data, list):
            return [self.render_data(item) for item in data]
        if not isinstance(data, str) or not is_template(data):
            return data
        from px0.actions.templates import placing

        return placing.as_data(self.pieces(data))

    def render_path(self, template: str, folder: Path) -> Path:
        if not is_template(template):
            return folder / os.path.expanduser(template)
        from px0.actions.templates import placing

        return placing.in_path(self.pieces(template), folder)

    def output_path(self) -> Path | None:
        workflow, folder = self.workflow, self.store.resolve(self.config.output.path)
        if workflow.output:
            return self.render_path(workflow.output.path, folder) if workflow.output.path else None
        if not (workflow.is_prompt and workflow.is_triggered):
            return None
        path = folder / self.plan["workflow"] / f"{self.due:%Y-%m-%dT%H%M%S}.md"
        return path.with_stem(f"{path.stem}-{self.plan['run']}") if path.exists() else path

    def report(self, **news: Unpack[Report]) -> None:
        """Tell the supervisor more about this attempt."""
        path = scratch(self.store, self.plan["run"], Scratch.REPORT)
        write_private(path, json.dumps(json.loads(read_small(path, -1) or b"{}") | news).encode())
