"""The store in Prometheus' text format. All are gauges: retention removes runs, so no count only grows."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from px0 import __version__
from px0.durations import HOUR
from px0.ops import status, workflows
from px0.ops.access import Access
from px0.ops.workflows import WorkflowState
from px0.state import ticks
from px0.state.runs import Status


def exposition(access: Access) -> str:
    return "".join(f"{line}\n" for line in _lines(access))


def _gauge(name: str, about: str, label: str, samples: Iterable[tuple[str, float | None]]) -> Iterator[str]:
    yield f"# HELP px0_{name} {about}"
    yield f"# TYPE px0_{name} gauge"
    for key, value in samples:
        if value is not None:
            escaped = key.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
            labels = f'{{{label}="{escaped}"}}' if label else ""
            yield f"px0_{name}{labels} {round(value, 3)}"


def _lines(access: Access) -> Iterator[str]:
    db, overview, rows = access.db, status.overview(access), workflows.list_workflows(access)
    held = db.value("SELECT count(*) FROM runs WHERE open AND status = ? AND plan IS NULL", Status.PENDING)
    yield from _gauge("info", "The version that serves this.", "version", [(__version__, 1)])
    for name, about, value in (
        ("ticking", "1 if the daemon or an outside scheduler is ticking.", int(overview.ticking)),
        ("last_tick_timestamp_seconds", "When the last tick was.", ticks.last_tick(db)),
        ("problems", "How many problems `px0 status` reports.", len(overview.problems)),
        ("runs_running", "Runs that are going.", overview.running),
        ("runs_held", "Fires that wait for a gate.", held),
    ):
        yield from _gauge(name, about, "", [("", value)])
    states = Counter(row.state for row in rows)
    yield from _gauge("workflows", "Workflows by state.", "state", [(s, states[s]) for s in WorkflowState])
    recent = dict(
        db.rows("SELECT status, count(*) FROM runs WHERE claimed_at > ? GROUP BY 1", time.time() - HOUR)
    )
    yield from _gauge(
        "runs_last_hour",
        "Fires of the last hour by status.",
        "status",
        [(s, recent.get(s, 0)) for s in Status],
    )
    yield from _gauge(
        "workflow_next_fire_timestamp_seconds",
        "When it is next due.",
        "workflow",
        [(row.id, datetime.fromisoformat(row.next_fire).timestamp()) for row in rows if row.next_fire],
    )
    facts = db.rows(
        "SELECT id, coalesce(failures, 0), succeeded_at, (SELECT ended_at - started_at FROM runs"
        " WHERE runs.workflow = catalog.id AND attempts > 0 AND NOT open ORDER BY seq DESC LIMIT 1)"
        " FROM catalog LEFT JOIN memory ON workflow = id WHERE file IS NOT NULL ORDER BY id"
    )
    for column, (name, about) in enumerate(
        (
            ("workflow_consecutive_failures", "Its failures since it last succeeded."),
            ("workflow_last_success_timestamp_seconds", "When it last succeeded."),
            ("workflow_last_duration_seconds", "How long its last finished run took."),
        ),
        1,
    ):
        yield from _gauge(name, about, "workflow", [(fact[0], fact[column]) for fact in facts])
