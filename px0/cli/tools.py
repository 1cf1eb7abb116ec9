"""`px0 tools`."""

from typing import Annotated, Any

import msgspec
import typer

from px0.cli import output
from px0.cli.output import Json
from px0.errors import UsageError
from px0.ops import tools
from px0.ops.access import opened


def list_tools(as_json: Json = False) -> None:
    """List the built-in tools and those in tools/. MCP servers are asked for theirs."""
    with opened() as access:
        found = tools.list_tools(access)
    if as_json:
        output.print_json(found)
        return
    output.table(
        ("TOOL", "KIND", "READ-ONLY", "ARGS (* REQUIRED)", "DESCRIPTION"),
        (
            (
                tool.name,
                "error" if tool.error else tool.kind,
                "yes" if tool.read_only else "no",
                " ".join(name + "*" * is_required for name, is_required in tool.args.items()),
                tool.error or tool.description.partition("\n")[0],
            )
            for tool in found
        ),
    )


def call(
    tool: Annotated[str | None, typer.Argument(metavar="TOOL", help="A name from `px0 tools list`.")] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="A value that is JSON is read as JSON."),
    ] = None,
    args: Annotated[str | None, typer.Option(metavar="JSON", help="Arguments as one JSON object.")] = None,
    select: Annotated[str | None, typer.Option(metavar="JMESPATH", help="Where the items are.")] = None,
    workflow: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of a tool: try this workflow's watch.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Ask a read-only tool once and print its answer. Nothing fires, and nothing is marked as seen."""
    with opened() as access:
        if workflow and not (tool or args or select):
            result = tools.try_watch(access, workflow)
        elif tool and not workflow:
            result = tools.call_tool(access, tool, _arguments(args, pairs or []), select)
        else:
            raise UsageError("give either a tool with its arguments, or --workflow alone")
    output.report(result, msgspec.json.format(msgspec.json.encode(result)).decode(), as_json)


def _arguments(whole: str | None, pairs: list[str]) -> dict[str, Any]:
    try:
        arguments = msgspec.json.decode(whole or "{}", type=dict[str, Any])
    except msgspec.DecodeError:
        raise UsageError('--args wants a JSON object, such as \'{"repo": "OWNER/NAME"}\'') from None
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise UsageError(f'"{pair}" is not an argument; write NAME=VALUE')
        try:
            arguments[name] = msgspec.json.decode(text)
        except msgspec.DecodeError:
            arguments[name] = text
    return arguments
