"""Which tools there are: those built in, and those in the store's tools/. Nothing here runs one."""

import json
from collections.abc import Mapping
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from px0.errors import InvalidError, NotFoundError, RefusedError
from px0.phrasing import nearest
from px0.problems import Problem
from px0.store import Store
from px0.tools import model
from px0.tools.model import ToolFile
from px0.workflow import folder
from px0.yamlfile.convert import convert
from px0.yamlfile.document import Document
from px0.yamlfile.kinds import Section
from px0.yamlfile.sources import read_sources
from px0.yamlfile.tree import Node


class BuiltIn(NamedTuple):
    function: str
    """MODULE:NAME within this package; it takes the arguments and a `Visit`."""
    args: type[Section]
    key: str | None
    description: str


BUILT_IN = {
    "github.list_my_prs": BuiltIn("github:my_prs", model.SearchArgs, "id", "Pull requests that you opened."),
    "github.list_review_requests": BuiltIn(
        "github:review_requests", model.SearchArgs, "id", "Pull requests that wait for your review."
    ),
    "github.list_issues": BuiltIn(
        "github:issues", model.IssueArgs, "id", "A repository's issues or pull requests."
    ),
    "github.list_releases": BuiltIn("github:releases", model.ReleaseArgs, "id", "A repository's releases."),
    "http.get": BuiltIn("web:get", model.WebArgs, None, "The JSON, or the lines, at a URL."),
    "feed.read": BuiltIn("web:feed", model.WebArgs, "id", "The entries of an RSS or Atom feed."),
    "git.log": BuiltIn("local:git_log", model.GitArgs, "sha", "The commits of a local repository."),
    "file.list": BuiltIn("local:file_list", model.FileArgs, "path", "The files in a folder, or of a glob."),
}


class Own(NamedTuple):
    """A tool from tools/."""

    label: str
    file: ToolFile
    member: str = ""
    """Its name on the MCP server."""


def files(store: Store) -> dict[str, Path]:
    tools = store.home / "tools"
    groups = folder.group(folder.names_in(tools))
    return {name: tools / next(filterfalse(folder.is_override, own)) for name, own in groups.items()}


def load(store: Store, path: Path) -> Own:
    """Raises ProblemsError."""
    label = store.label(path)
    document = Document(ToolFile, read_sources(path, label))
    file = document.valid()
    if (file.command is None) == (file.mcp is None):
        document.report("", "needs either command or mcp")
    elif file.mcp is None:
        if isinstance(file.read_only, list):
            document.report("read_only", "wants true or false for a command")
    elif (file.mcp.command is None) == (file.mcp.url is None):
        document.report("mcp", "needs either command or url")
    elif file.mcp.command and file.mcp.headers:
        document.report("mcp.headers", "apply only to url; remove them")
    elif file.read_only is True:
        document.report("read_only", "cannot cover a whole server; list the tools that change nothing")
    return Own(label, document.valid())


def find(store: Store, name: str) -> BuiltIn | Own:
    """Whether an MCP server has the tool, and declares it read-only, only the server can say."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    known = files(store)
    stem, _, member = (name, "", "") if name in known else name.partition(".")
    if stem not in known:
        hint = nearest(name, [*BUILT_IN, *known]) or "; `px0 tools list` shows them all"
        raise NotFoundError(f'"{name}" is not a tool{hint}')
    tool = load(store, known[stem])
    if tool.file.mcp and not member:
        raise NotFoundError(f'"{name}" is an MCP server; name one of its tools, as {name}.TOOL')
    if member and not tool.file.mcp:
        raise NotFoundError(f'"{name}" is not a tool; {tool.label} is a command, named "{stem}"')
    return tool._replace(member=member)


def find_read_only(store: Store, name: str) -> BuiltIn | Own:
    tool = find(store, name)
    if isinstance(tool, Own) and tool.file.command and not tool.file.read_only:
        raise RefusedError(
            f'"{name}" is not declared read-only; if it changes nothing, add `read_only: true` to {tool.label}'
        )
    return tool


def exists(store: Store, name: str) -> bool:
    """Of an MCP server's tool: whether the server has a valid file."""
    try:
        if path := files(store).get(name):
            load(store, path)
        else:
            find(store, name)
    except (NotFoundError, InvalidError):
        return False
    return True


def read_args(tool: BuiltIn, args: Mapping[str, Any]) -> tuple[Section | None, list[Problem]]:
    """By the rules, and with the messages, of any other key of a workflow."""
    problems: list[Problem] = []
    return convert(_as_node(args), tool.args, problems), problems


def _as_node(value: Any) -> Node:
    if isinstance(value, dict):
        return Node({name: _as_node(item) for name, item in value.items()}, "", 1)
    if isinstance(value, list):
        return Node([_as_node(item) for item in value], "", 1)
    return Node(value, "", 1) if isinstance(value, str) else Node(json.dumps(value), "", 1, plain=True)
