"""The keys of a file in tools/, and the arguments of each built-in tool."""

import re
from enum import StrEnum
from typing import Annotated

from msgspec import field

from px0.yamlfile.kinds import Command, Count, Name, PathText, Section, about, kind


def _web_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", text.strip(), re.IGNORECASE):
        raise ValueError("is not a web address; it must start with https:// and hold no spaces")
    return text.strip()


def _repository(text: str) -> str:
    if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", text.strip(), re.ASCII):
        raise ValueError(f'"{text}" is not a repository; write OWNER/NAME')
    return text.strip()


WebUrl = Annotated[str, kind("URL", _web_url)]
Repository = Annotated[str, kind("repository", _repository)]


class Server(Section):
    command: Annotated[Command | None, about("Starts a server that speaks on stdin and stdout.")] = None
    url: Annotated[WebUrl | None, about("In place of `command`: a Streamable HTTP endpoint.")] = None
    headers: Annotated[dict[Name, str], about("For `url`; `${NAME}` is a variable.")] = field(
        default_factory=dict
    )


class ToolFile(Section):
    description: Annotated[str, about("What it reads.")] = ""
    command: Annotated[Command | None, about("Gets the arguments as JSON on stdin.")] = None
    mcp: Annotated[Server | None, about("In place of `command`: an MCP server.")] = None
    read_only: Annotated[
        bool | list[Name], about("`true` if the command changes nothing; of a server, such tools by name.")
    ] = False


class State(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    ALL = "all"


class IssueType(StrEnum):
    ISSUE = "issue"
    PR = "pr"
    ALL = "all"


class GitHubArgs(Section):
    base_url: WebUrl | None = None
    limit: Count = 1000


class SearchArgs(GitHubArgs, frozen=True, kw_only=True):
    repo: Repository | None = None
    state: State = State.OPEN
    query: str = ""


class ReleaseArgs(GitHubArgs, frozen=True, kw_only=True):
    repo: Repository


class IssueArgs(ReleaseArgs, frozen=True, kw_only=True):
    state: State = State.OPEN
    type: IssueType = IssueType.ISSUE
    labels: Name | list[Name] | None = None


class WebArgs(Section, frozen=True, kw_only=True):
    url: WebUrl
    headers: dict[Name, str] = field(default_factory=dict)


class GitArgs(Section):
    repo: PathText = "."
    ref: Name = "HEAD"
    path: PathText | None = None
    limit: Count = 1000


class FileArgs(Section):
    path: PathText
