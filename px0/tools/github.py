"""The github.* tools, over GitHub's REST API."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx
import msgspec

from px0.actions.http import origin
from px0.durations import MINUTE, spell
from px0.errors import Px0Error, RefusedError
from px0.tools import github_access
from px0.tools.fetching import StatusError, fetch
from px0.tools.headers import expanded
from px0.tools.model import GitHubArgs, IssueArgs, IssueType, ReleaseArgs, SearchArgs, State
from px0.tools.protocol import Visit
from px0.yamlfile.kinds import listed

Item = dict[str, Any]
_MOST_PAGES = 100
_FIELDS = (
    *("id", "number", "title", "name", "tag_name", "state", "draft", "prerelease", "html_url", "body"),
    *("comments", "created_at", "updated_at", "closed_at", "published_at", "pull_request"),
    *("url", "node_id", "state_reason"),
)
_FIELDS_OF_LISTS = {"labels": ("name",), "assignees": ("login",), "assets": ("name", "browser_download_url")}
_NEEDS_TOKEN = "set GITHUB_TOKEN in the workflow's env_file, or run `gh auth login`"


def my_prs(args: SearchArgs, visit: Visit) -> list[Item]:
    return _search("author:@me", "created", args, visit)


def review_requests(args: SearchArgs, visit: Visit) -> list[Item]:
    return _search("review-requested:@me", "updated", args, visit)


def _search(whose: str, order: str, args: SearchArgs, visit: Visit) -> list[Item]:
    state = None if args.state is State.ALL else f"is:{args.state}"
    terms = filter(None, ("is:pr", whose, state, args.repo and f"repo:{args.repo}", args.query))
    query = {"q": " ".join(terms), "sort": order, "order": "desc"}
    return _list("search/issues", query, args, visit, needs_token=True)


def issues(args: IssueArgs, visit: Visit) -> list[Item]:
    def is_wanted(item: Item) -> bool:
        return args.type is IssueType.ALL or ("pull_request" in item) == (args.type is IssueType.PR)

    query = {"state": args.state.value} | ({"labels": ",".join(listed(args.labels))} if args.labels else {})
    return _list(f"repos/{args.repo}/issues", query, args, visit, is_wanted)


def releases(args: ReleaseArgs, visit: Visit) -> list[Item]:
    # A draft keeps its id when it is published, which would then go unnoticed.
    return _list(f"repos/{args.repo}/releases", {}, args, visit, lambda item: not item.get("draft"))


def _list(
    path: str,
    query: dict[str, str],
    args: GitHubArgs,
    visit: Visit,
    is_wanted: Callable[[Item], bool] = bool,
    *,
    needs_token: bool = False,
) -> list[Item]:
    base = httpx.URL((args.base_url or github_access.usual_api()).rstrip("/") + "/")
    token = github_access.token_for(base, os.environ, visit.declared)
    if needs_token and not token:
        raise Px0Error(f"there is no token for {base.host}; {_NEEDS_TOKEN}")
    headers = {"Accept": "application/vnd.github+json"}
    headers |= expanded({"Authorization": f"Bearer {token}"} if token else {})
    url: str | None = str(base.join(path).copy_merge_params(query | {"per_page": "100"}))
    found: list[Item] = []
    for _ in range(_MOST_PAGES):
        if url is None or len(found) >= args.limit:
            return list(filter(is_wanted, found[: args.limit]))
        if origin(httpx.URL(url)) != origin(base):
            raise RefusedError(f"{base.host} points to another server for its next page; check base_url")
        try:
            page = fetch(url, headers, visit, _items)
        except StatusError as error:
            raise _explained(error, visit, has_token=bool(token)) from None
        found += page.content
        url = page.next_url
    raise Px0Error(f"{base.host} has more than the limit of {_MOST_PAGES} pages; give a lower `limit`")


def _items(response: httpx.Response, body: bytes) -> list[Item]:
    try:
        answer = msgspec.json.decode(body, type=list[Item] | _Found)
    except msgspec.DecodeError:
        raise Px0Error(f"{response.url.host} does not answer like GitHub's API; check base_url") from None
    if isinstance(answer, _Found) and answer.incomplete_results:
        # As a baseline, a part would make the rest look new.
        raise Px0Error("GitHub's search ran out of time, and gave only a part of its results")
    return list(map(_trimmed, answer.items if isinstance(answer, _Found) else answer))


class _Found(msgspec.Struct):
    items: list[Item]
    incomplete_results: bool = False


def _trimmed(item: Item) -> Item:
    """GitHub's own fields, less the dozens of API links that would fill the limit, and any prompt."""
    kept = {name: item[name] for name in _FIELDS if name in item}
    kept |= {name: {"login": item[name].get("login")} for name in ("user", "author") if item.get(name)}
    kept |= {"milestone": {"title": item["milestone"].get("title")}} if item.get("milestone") else {}
    for name, fields in _FIELDS_OF_LISTS.items():
        if item.get(name) is not None:
            kept[name] = [{field: part.get(field) for field in fields} for part in item[name]]
    if "repository_url" in item:
        kept["repo"] = item["repository_url"].partition("/repos/")[2]
    return kept


def _explained(error: StatusError, visit: Visit, *, has_token: bool) -> Px0Error:
    said = ""
    with suppress(msgspec.DecodeError):
        said = str(msgspec.json.decode(error.body, type=Item).get("message", ""))[:200]
    if error.status == 429 or (error.status == 403 and (visit.wait > 0 or "rate limit" in said.lower())):
        # GitHub asks for a minute's rest when it names no time.
        visit.wait = visit.wait if visit.wait > 0 else MINUTE
        remedy = "" if has_token else f"; for a higher limit, {_NEEDS_TOKEN}"
        return Px0Error(f"GitHub's rate limit is reached; it asks for a rest of {spell(visit.wait)}{remedy}")
    remedy = (
        "check that the token is valid and may read this"
        if has_token
        else f"if it is private, {_NEEDS_TOKEN}"
    )
    return Px0Error(
        f"{error}{said and f' ({said})'}" + (f"; {remedy}" if error.status in (401, 403, 404) else "")
    )
