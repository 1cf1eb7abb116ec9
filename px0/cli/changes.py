"""The `changes` commands."""

from typing import Annotated

import typer

from px0.cli import output as out
from px0.cli.output import Json
from px0.ops.access import opened
from px0.phrasing import some_of

ChangeId = Annotated[str, typer.Argument(metavar="CHANGE", help="A change's id, or a unique start of it.")]
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def list_changes(
    workflow: Annotated[str | None, typer.Option(metavar="ID", help="Only changes to this workflow.")] = None,
    limit: Annotated[int, typer.Option(help="How many to show.")] = 50,
    as_json: Json = False,
) -> None:
    """List the recorded changes to your files, newest first."""
    from px0.ops import changes

    with opened() as access:
        rows = changes.list_changes(access, workflow=workflow, limit=limit)
    if as_json:
        out.print_json(rows)
    elif rows:
        out.table(
            ("CHANGE", "WHEN", "WHAT", "FILES"),
            (
                (row.id, out.local_time(row.at), row.message, some_of([f.path for f in row.files]))
                for row in rows
            ),
        )
    else:
        out.warn("No changes. Hand edits are recorded each night, or by `px0 nightly run --step checkpoint`.")


def show(reference: ChangeId, as_json: Json = False) -> None:
    """Show what a change did to each file."""
    from px0.ops import changes

    with opened() as access:
        change = changes.show(access, reference)
    if as_json:
        out.print_json(change)
        return
    files = "\n".join(f"{file.path} ({file.edit})" for file in change.files)
    out.fields(
        [
            ("Change", change.id),
            ("When", out.local_time(change.at)),
            ("What", change.message),
            ("Files", files),
        ]
    )
    print()
    for line in change.diff.splitlines():
        print(out.paint(line, _COLOURS[line[0]]) if line[:1] in _COLOURS else out.printable(line))


def revert(reference: ChangeId, as_json: Json = False) -> None:
    """Put a change's files back as they were before it. Unrecorded edits are saved first."""
    from px0.ops import changes

    with opened() as access:
        done = changes.revert(access, reference)
    out.report(done, done.message, as_json)
