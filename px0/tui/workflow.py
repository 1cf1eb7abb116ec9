"""One workflow: its schedule, its problems, its runs and its file."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from px0.ops import inspection, runs
from px0.ops.inspection import WorkflowDetail
from px0.phrasing import counted
from px0.problems import Severity
from px0.state.runs import UNFINISHED
from px0.store import Store
from px0.tui import tables
from px0.tui.calls import call_for
from px0.tui.page import Page, Selection
from px0.tui.text import (
    BAD,
    FAINT,
    WARY,
    badge,
    cell,
    joined,
    lines,
    local_time,
    plain,
    relative_time,
)

_SHOWN_FIRES = 3


class WorkflowPage(Page):
    AUTO_FOCUS = "#runs"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Back")]

    def __init__(self, store: Store, workflow_id: str) -> None:
        super().__init__(store)
        self.workflow_id = workflow_id
        self.runs = tables.run_table(of_one_workflow=True)
        self._shown: WorkflowDetail | None = None

    def body(self) -> ComposeResult:
        yield Static(cell(self.workflow_id, "bold"), id="heading")
        yield Static(id="facts")
        with VerticalScroll(id="file", classes="panel"):
            yield Static(id="source")
        self.runs.border_title = "Runs"
        yield self.runs.add_class("panel")

    async def load(self) -> None:
        limit = tables.runs_wanted(self.runs)
        shown = await call_for(self, self.store, lambda access: inspection.show(access, self.workflow_id))
        found = await call_for(
            self, self.store, lambda access: runs.list_runs(access, workflow=shown.id, limit=limit)
        )
        self.runs.fill(found, "No runs yet. Press r to run it now.")
        heading = joined(cell(shown.id, "bold"), badge(shown.state), cell(shown.description))
        self.query_one("#heading", Static).update(heading)
        self.query_one("#facts", Static).update(_facts(shown))
        if self._shown is None or (self._shown.source, self._shown.local_source) != (
            shown.source,
            shown.local_source,
        ):
            self.query_one("#file").border_title = cell(shown.file)
            self.query_one("#source", Static).update(_source(shown))
        self._shown = shown

    @property
    def selection(self) -> Selection:
        state, run = self._shown.state if self._shown else None, self.runs.current
        if run is None:
            return Selection(self.workflow_id, state)
        return Selection(self.workflow_id, state, run.id, run.status in UNFINISHED)

    def on_table_moved(self) -> None:
        self.offer_keys()

    def on_table_chosen(self) -> None:
        self.action_why()

    def deleted(self) -> None:
        if self.is_active:
            self.dismiss()


def _facts(shown: WorkflowDetail) -> Content:
    fires = ", ".join(map(local_time, shown.next_fires[:_SHOWN_FIRES]))
    return lines(
        joined(
            cell(shown.schedule),
            cell(shown.next_fire and f"next {relative_time(shown.next_fire)}"),
            cell(f"skips {counted(shown.skips_left, 'fire')}", WARY) if shown.skips_left else None,
            cell(f"{counted(shown.failures, 'failure')} in a row", BAD) if shown.failures else None,
        ),
        cell(fires, FAINT),
        *(cell(str(one), BAD if one.severity is Severity.ERROR else WARY) for one in shown.problems[:20]),
    )


def _source(shown: WorkflowDetail) -> Content:
    if shown.local_source is None:
        return _numbered(shown.source)
    return lines(
        _numbered(shown.source), cell("Merged over it on this machine:", WARY), _numbered(shown.local_source)
    )


def _numbered(source: str) -> Content:
    """Problems name their lines."""
    rows = plain(source.rstrip()).split("\n", allow_blank=True)
    return lines(*(plain(f"{number:3}  ", FAINT) + row for number, row in enumerate(rows, 1)))
