"""The columns of workflows, runs and notices."""

from textual.content import Content

from px0.ops.runs import RunRow
from px0.ops.status import Level, Notice
from px0.ops.wording import oddities, took
from px0.ops.workflows import WorkflowRow
from px0.tui.table import Column, Table
from px0.tui.text import BAD, FAINT, WARY, badge, cell, joined, local_time, relative_time

RUNS_PAGE = 200


def workflow_table() -> Table[WorkflowRow]:
    columns: list[Column[WorkflowRow]] = [
        Column("Workflow", 17, lambda row: cell(row.id, "bold"), share=2),
        Column("State", 9, lambda row: badge(row.state)),
        Column("Trigger", 16, lambda row: cell(row.trigger), share=2, needs=74),
        Column("Next", 10, lambda row: cell(relative_time(row.next_fire))),
        Column("Last run", 13, lambda row: badge(row.last_status)),
        Column("", 10, lambda row: cell(relative_time(row.last_fire), FAINT), needs=96),
        Column("Description", 20, lambda row: cell(row.description, FAINT), share=5, needs=124),
    ]
    return Table(
        columns,
        key=lambda row: row.id,
        words=lambda row: " ".join(
            [row.id, row.state, row.last_status or "", row.description or "", *row.tags]
        ),
        id="workflows",
    )


def note(run: RunRow) -> Content:
    flags = (cell(mark, WARY) for mark in oddities(run))
    return joined(*flags, cell(run.summary or run.detail), separator=", ")


def run_table(*, of_one_workflow: bool = False) -> Table[RunRow]:
    columns: list[Column[RunRow]] = [
        Column("Workflow", 15, lambda run: cell(run.workflow, "bold"), share=1),
        Column("Status", 13, lambda run: badge(run.status)),
        Column("Due", 19, lambda run: cell(local_time(run.due_at))),
        Column("Took", 6, lambda run: cell(took(run))),
        Column("Trigger", 8, lambda run: cell(run.trigger, FAINT), needs=100),
        Column("Run", 12, lambda run: cell(run.id, FAINT), needs=124),
        Column("Note", 10, note, share=3),
    ]
    return Table(
        columns[1:] if of_one_workflow else columns,
        key=lambda run: run.id,
        words=lambda run: " ".join(
            [run.id, run.workflow, run.status, run.trigger, run.summary or "", run.detail or ""]
        ),
        id="runs",
        follows_top=True,
    )


def runs_wanted(table: Table[RunRow]) -> int:
    """How many to ask for: a page more than are loaded, once the cursor comes near their end."""
    is_near_end = table.cursor > 0 and len(table.rows) - table.cursor < RUNS_PAGE // 4
    return max(RUNS_PAGE, len(table.all_rows) + RUNS_PAGE * is_near_end)


def colour_of(notice: Notice) -> str:
    return BAD if notice.level is Level.PROBLEM else WARY


def notice_table() -> Table[Notice]:
    columns: list[Column[Notice]] = [
        Column("Kind", 9, lambda notice: cell(notice.kind, colour_of(notice))),
        Column("Workflow", 15, lambda notice: cell(notice.workflow, "bold"), share=1),
        Column("What is wrong", 30, lambda notice: cell(notice.message), share=7),
    ]
    return Table(
        columns,
        key=lambda notice: (notice.kind, notice.workflow, notice.remedy),
        words=lambda notice: " ".join([notice.kind, notice.workflow or "", notice.message]),
        id="notices",
    )
