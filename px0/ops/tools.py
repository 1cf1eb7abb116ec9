"""Listing the sources that watches can poll, and trying one."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from px0.errors import Px0Error, UsageError
from px0.ops.access import Access
from px0.ops.workflows import valid_workflow

if TYPE_CHECKING:
    from px0.masking import Masker
    from px0.workflow.model import Watch, Workflow


class Kind(StrEnum):
    BUILT_IN = "built-in"
    COMMAND = "command"
    MCP = "mcp"


class ToolInfo(msgspec.Struct):
    name: str
    kind: Kind | None = None
    """None for a file that is broken."""
    read_only: bool = False
    description: str = ""
    args: dict[str, bool] = {}
    """Whether each is required."""
    error: str | None = None


def list_tools(access: Access) -> list[ToolInfo]:
    """Each MCP server is asked for its tools."""
    from concurrent.futures import ThreadPoolExecutor

    from px0.tools import registry

    found = [
        ToolInfo(
            name,
            Kind.BUILT_IN,
            True,
            tool.description,
            {field.name: field.required for field in msgspec.structs.fields(tool.args)},
        )
        for name, tool in registry.BUILT_IN.items()
    ]
    files, masker = dict(sorted(registry.files(access.store).items())), _masker(access, None)
    with ThreadPoolExecutor(8) as pool:
        for own in pool.map(lambda name: _tools_of(access, name, files[name], masker), files):
            found += own
    return found


def _tools_of(access: Access, name: str, path: Path, masker: "Masker") -> list[ToolInfo]:
    from px0.tools import registry
    from px0.tools.calling import Caller
    from px0.tools.protocol import Request

    kind = None
    try:
        file = registry.load(access.store, path).file
        if not file.mcp:
            return [ToolInfo(name, Kind.COMMAND, file.read_only is True, file.description)]
        kind = Kind.MCP
        members = Caller.alone(access.store).send(name, Request.to_server(file, "", {})).read().result
    except Px0Error as error:
        return [ToolInfo(name, kind, error=masker.text(str(error)))]
    return [ToolInfo(**member | {"name": f"{name}.{member['name']}", "kind": kind}) for member in members]


def call_tool(access: Access, name: str, args: dict[str, Any], select: str | None = None) -> Any:
    """What a read-only tool answers; with `select`, the items in that."""
    from px0.workflow.model import Watch

    return _ask(access, Watch(tool=name, args=args, select=select))


def try_watch(access: Access, workflow_id: str) -> Any:
    """The items that a workflow's watch finds now, new or not. Nothing is marked as seen."""
    workflow = valid_workflow(access.entry(workflow_id))
    if not workflow.trigger.watch:
        raise UsageError(f"{workflow_id} has no watch trigger")
    return _ask(access, workflow.trigger.watch, workflow_id, workflow)


def _ask(access: Access, watch: "Watch", workflow_id: str = "", workflow: "Workflow | None" = None) -> Any:
    from px0.tools import results
    from px0.tools.calling import Caller
    from px0.workflow.model import Trigger, Workflow

    store, masker = access.store, _masker(access, workflow or Workflow(trigger=Trigger(watch=watch)))
    try:
        caller = Caller.of_workflow(store, workflow_id, workflow) if workflow else Caller.alone(store)
        result = caller.ask(watch).read().result
        if workflow or watch.select:
            result = results.select(result, watch.select)
            results.by_key(result, watch.key)
    except Px0Error as error:
        error.args = (masker.text(str(error)),)
        raise
    return masker.data(result)


def _masker(access: Access, workflow: "Workflow | None") -> "Masker":
    from px0.tools.secrets import masker_for_tools

    return masker_for_tools(access.store, access.config, workflow)
