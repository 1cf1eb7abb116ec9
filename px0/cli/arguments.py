"""Arguments that many commands take. Shell completion goes by their metavars."""

from typing import Annotated

import typer

WorkflowId = Annotated[
    str, typer.Argument(metavar="ID", help="A workflow's id: its file's name, less .yaml.")
]
RunId = Annotated[
    str,
    typer.Argument(
        metavar="RUN", help="A run's id or a unique start of it, or a workflow's id for its latest."
    ),
]
Follow = Annotated[bool, typer.Option("--follow", "-f", help="Keep printing as more is written.")]
