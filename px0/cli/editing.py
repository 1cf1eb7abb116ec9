"""`workflows edit`, `rm`, `pause`, `resume` and `skip`."""

import os
import subprocess
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from px0.cli import changed, output
from px0.cli.arguments import WorkflowId
from px0.cli.output import Json
from px0.errors import Px0Error, RefusedError, UsageError
from px0.files import write_private
from px0.ops.access import Access, opened
from px0.problems import ProblemsError
from px0.yamlfile.sources import decode

if TYPE_CHECKING:
    from px0.ops.saving import Saved


def edit(
    workflow_id: WorkflowId,
    schedule: Annotated[str | None, Option(help="A new timing, as for `add`.")] = None,
    timezone: Annotated[str | None, Option(help="An IANA name.")] = None,
    timeout: Annotated[str | None, Option(help="For each attempt, like 10m.")] = None,
    description: Annotated[str | None, Option(help="What it does.")] = None,
    tag: Annotated[list[str] | None, Option(help="Replaces its tags; repeatable.")] = None,
    run: Annotated[str | None, Option(help="A shell command as its action.")] = None,
    prompt: Annotated[str | None, Option(help="A prompt as its action.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="KEY=VALUE, like env.MODE=fast; repeatable.")
    ] = None,
    unset: Annotated[list[str] | None, Option(help="A key to remove; repeatable.")] = None,
    local: Annotated[bool, Option("--local", help="On this machine only, in ID.local.yaml.")] = False,
    as_json: Json = False,
) -> None:
    """Change a workflow by flags, keeping its comments and layout; with none, in $EDITOR."""
    from px0.ops import editing
    from px0.workflow.model import Workflow
    from px0.yamlfile.keys import typed_value

    flags = {"trigger.timezone": timezone, "timeout": timeout, "description": description}
    changes: dict[str, Any] = {**flags, "tags": tag or None, "run": run, "prompt": prompt}
    changes = dict.fromkeys(unset or ()) | {key: value for key, value in changes.items() if value is not None}
    changes |= {
        key: typed_value(Workflow, key, text) for key, text in changed.pairs(settings, "--set").items()
    }
    with opened() as access:
        if changes or schedule is not None:
            saved = editing.change_keys(access, workflow_id, changes, timing_text=schedule, local=local)
        else:
            saved = _in_editor(access, workflow_id, local)
    changed.announce(saved, f"Changed {' and '.join(saved.changed) or 'nothing'}", as_json)


def _in_editor(access: Access, workflow_id: str, local: bool) -> "Saved":
    """The editor gets a copy, so that no tick sees a half-made edit."""
    from px0.ops import editing

    text, version = editing.raw_source(access, workflow_id, local=local)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if sys.stdin.isatty() else None)
    if editor is None:
        raise UsageError("there is no terminal for an editor; say what to change, like --timeout 5m")
    copy = access.store.state / "drafts" / f"{os.urandom(3).hex()}-{workflow_id}.yaml"
    write_private(copy, text.encode())
    # In a pipe, stdout is kept for the answer.
    screen = sys.stdout if output.is_terminal() else sys.stderr
    try:
        while True:
            if code := subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', "sh", copy], stdout=screen):
                raise Px0Error(f"the editor ({editor}) ended with status {code}; nothing was saved")
            try:
                edited = decode(copy.read_bytes())
                saved = editing.save_source(access, workflow_id, edited, version, local=local, masked=False)
            except ProblemsError as error:
                if not changed.agrees(f"{error}\nEdit it again?"):
                    raise
            else:
                copy.unlink()
                return saved
    finally:
        if copy.exists() and copy.read_bytes() != text.encode():
            output.warn(f"Your edit was not saved; it is kept in {copy}")
        else:
            copy.unlink(missing_ok=True)


def remove(
    workflow_id: WorkflowId,
    force: Annotated[bool, Option("--force", "-f", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Remove a workflow and its override. Its files are set aside, and its runs stay on record."""
    from px0.ops import controls

    with opened() as access:
        access.entry(workflow_id)
        if not force and not changed.agrees(f"Remove {workflow_id}?"):
            raise RefusedError(f"{workflow_id} was not removed; confirm on a terminal, or pass --force")
        removed = controls.remove(access, workflow_id)
    undo = f"\nUndo it with `px0 changes revert {removed.change}`" if removed.change else ""
    output.report(removed, f"Removed {workflow_id}; its files are kept in {removed.kept_in}{undo}", as_json)
    changed.warn(removed.warnings)


def pause(workflow_id: WorkflowId, as_json: Json = False) -> None:
    """Stop a workflow from firing on this machine."""
    from px0.ops import controls

    with opened() as access:
        saved = controls.pause(access, workflow_id)
    changed.announce(saved, f"{workflow_id} is {saved.state}", as_json)


def resume(workflow_id: WorkflowId, as_json: Json = False) -> None:
    """Let it fire again. Nothing is owed from while it was paused."""
    from px0.ops import controls

    with opened() as access:
        saved = controls.resume(access, workflow_id)
    changed.announce(saved, f"{workflow_id} is {saved.state}", as_json)


def skip(
    workflow_id: WorkflowId,
    times: Annotated[int, Option(help="How many fires; 0 takes an earlier skip back.")] = 1,
    as_json: Json = False,
) -> None:
    """Have its next fire recorded as skipped rather than run."""
    from px0.ops import controls

    with opened() as access:
        saved = controls.skip(access, workflow_id, times)
    changed.announce(saved, f"Fires of {workflow_id} to skip: {times}", as_json)
