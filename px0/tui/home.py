"""The first page: what needs attention, and the lists of workflows and runs."""

from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import ContentSwitcher, Input, Label, Static, Tab, Tabs

from px0.ops import runs, status, workflows
from px0.ops.runs import RunRow
from px0.ops.saving import Saved
from px0.ops.status import Notice, Overview, Topic
from px0.ops.workflows import WorkflowRow, WorkflowState
from px0.phrasing import counted
from px0.state.runs import UNFINISHED
from px0.store import Store
from px0.tui import tables
from px0.tui.calls import call_for
from px0.tui.dialogs import NewWorkflowForm
from px0.tui.page import OpenRun, OpenWorkflow, Page, Selection
from px0.tui.table import Table
from px0.tui.text import BAD, BUSY, FAINT, GOOD, cell, joined, lines, local_time, relative_time

_SHOWN_PROBLEMS = 3
_OF_OPEN_RUNS = (Topic.ORPHAN, Topic.STUCK, Topic.HELD, Topic.RETRYING)


class Home(Page):
    AUTO_FOCUS = "#workflows"
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority the focus moves before the next key is read, so fast typing lands in the field.
        Binding("n", "new", "New", priority=True),
        Binding("f", "failed", "Failed only"),
        Binding("slash", "filter", "Filter", priority=True),
        Binding("escape", "unfilter", "Clear the filter", show=False),
        Binding("1", "view('workflows')", "Workflows", show=False),
        Binding("2", "view('runs')", "Runs", show=False),
        Binding("3", "view('notices')", "Attention", show=False),
        Binding("tab", "cycle(1)", "Next list", show=False),
        Binding("shift+tab", "cycle(-1)", "Previous list", show=False),
    ]

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.workflows, self.runs = tables.workflow_table(), tables.run_table()
        self.notices = tables.notice_table()
        self.table: Table[Any] = self.workflows
        self._failed_only = False
        self._created: str | None = None

    def body(self) -> ComposeResult:
        yield Static(cell("px0", "bold"), id="heading")
        tabs = Tabs(
            Tab("1 Workflows", id="tab-workflows"),
            Tab("2 Runs", id="tab-runs"),
            Tab("3 Attention", id="tab-notices"),
        )
        tabs.can_focus = False
        yield tabs
        yield Static(id="problems")
        yield ContentSwitcher(self.workflows, self.runs, self.notices, initial="workflows")
        with Horizontal(id="filter"):
            yield Label("Filter:")
            yield Input(
                placeholder="words of a name, tag, state or status", compact=True, select_on_focus=False
            )
        yield Static(id="detail")

    async def load(self) -> None:
        if self.table is self.workflows:
            created, self._created = self._created, None
            rows = await call_for(self, self.store, workflows.list_workflows)
            self.workflows.fill(rows, "No workflows yet. Press n to create one.")
            if created:
                self.workflows.select(created)
        elif self.table is self.runs:
            failed, limit = self._failed_only, tables.runs_wanted(self.runs)
            found = await call_for(
                self, self.store, lambda access: runs.list_runs(access, failed=failed, limit=limit)
            )
            self.runs.fill(found, "No run has failed." if failed else "No runs yet. Press r on a workflow.")
        self._show_overview(await call_for(self, self.store, status.overview))

    def _show_overview(self, seen: Overview) -> None:
        daemon = "daemon running" if seen.pid else "ticked from outside"
        coming = seen.ticking and seen.next_fire
        heading = joined(
            cell("px0", "bold"),
            cell(f"● {daemon}", GOOD) if seen.ticking else cell("● not ticking", BAD),
            cell(counted(seen.workflows, "workflow")),
            cell(f"{seen.running:,} running", BUSY) if seen.running else None,
            cell(f"next {relative_time(seen.next_fire)}: {seen.next_workflow}") if coming else None,
            separator=" · ",
        )
        self.query_one("#heading", Static).update(heading)
        problems = self.query_one("#problems", Static)
        problems.update(lines(*map(_headline, seen.problems[:_SHOWN_PROBLEMS])))
        problems.set_class(bool(seen.problems), "some")
        count = cell(f"({len(seen.problems):,})", f"bold {BAD}") if seen.problems else None
        self.query_one("#tab-notices", Tab).label = joined(cell("3 Attention"), count, separator=" ")
        self.notices.fill([*seen.problems, *seen.notes], "All is well.")

    @property
    def selection(self) -> Selection:
        match self.table.current:
            case WorkflowRow() as row:
                return Selection(row.id, row.state, row.last_status and row.id, row.last_status in UNFINISHED)
            case RunRow() as run:
                return Selection(run.workflow, None, run.id, run.status in UNFINISHED)
            case Notice() as notice:
                state = WorkflowState.PAUSED if notice.kind is Topic.PAUSED else None
                return Selection(notice.workflow, state, notice.run, notice.kind in _OF_OPEN_RUNS)
        return Selection()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("failed", "new"):
            return self.table is (self.runs if action == "failed" else self.workflows)
        return super().check_action(action, parameters)

    def on_table_moved(self) -> None:
        self.query_one("#detail", Static).update(_detail(self.table.current), layout=False)
        self.offer_keys()

    def on_table_chosen(self) -> None:
        chosen = self.selection
        if chosen.run and self.table is not self.workflows:
            self.post_message(OpenRun(chosen.run))
        elif chosen.workflow:
            self.post_message(OpenWorkflow(chosen.workflow))

    def action_view(self, name: str) -> None:
        self.query_one(Tabs).active = f"tab-{name}"
        self.query_one(ContentSwitcher).current = name
        self.set_class(name == "notices", "notices")
        self.table = self.query_one(f"#{name}", Table)
        self.query_one(Input).value = self.table.filter
        self._leave_filter()
        self.on_table_moved()
        self.refresh_bindings()
        self.reload()

    def action_cycle(self, step: int) -> None:
        order: list[Table[Any]] = [self.workflows, self.runs, self.notices]
        self.action_view(str(order[(order.index(self.table) + step) % len(order)].id))

    def on_tabs_tab_activated(self) -> None:
        if (name := self.query_one(Tabs).active.removeprefix("tab-")) != self.table.id:
            self.action_view(name)

    def action_failed(self) -> None:
        self._failed_only = not self._failed_only
        self.query_one("#tab-runs", Tab).label = "2 Runs (failed only)" if self._failed_only else "2 Runs"
        self.reload()

    def action_filter(self) -> None:
        self.query_one("#filter").display = True
        self.set_focus(self.query_one(Input))

    def on_input_changed(self, event: Input.Changed) -> None:
        self.table.narrow(event.input.value)

    @on(Input.Submitted)
    def _leave_filter(self) -> None:
        self.set_focus(self.table)
        self.query_one("#filter").display = bool(self.query_one(Input).value)

    def action_unfilter(self) -> None:
        self.query_one(Input).value = ""
        self._leave_filter()

    def action_new(self) -> None:
        self.app.push_screen(NewWorkflowForm(self.store), self._show_created)

    def _show_created(self, saved: Saved | None) -> None:
        if saved:
            self._created = saved.id
            self.action_unfilter()
            self.tell_saved("Created", saved)


def _headline(notice: Notice) -> Content:
    subject = cell(f"{notice.workflow}:", "bold") if notice.workflow else None
    return joined(cell("!", f"bold {BAD}"), subject, cell(notice.message), separator=" ")


def _detail(row: object) -> Content:
    """What the columns may have had no room for."""
    match row:
        case WorkflowRow():
            coming = cell(row.next_fire and f"next {local_time(row.next_fire)}")
            tags = cell(" ".join(f"#{tag}" for tag in row.tags), FAINT)
            return lines(
                joined(cell(row.id, "bold"), cell(row.description)), joined(cell(row.trigger), coming, tags)
            )
        case RunRow():
            return lines(
                joined(cell(row.workflow, "bold"), cell(f"run {row.id}"), cell(row.trigger)), tables.note(row)
            )
        case Notice():
            return lines(cell(f"$ {row.remedy}", BUSY), cell(row.message))
    return Content()
