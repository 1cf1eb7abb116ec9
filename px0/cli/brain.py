"""The `brain` commands."""

from typing import Annotated

import typer

from px0.cli import output as out
from px0.cli.output import Json
from px0.errors import UsageError
from px0.ops import brain
from px0.ops.access import opened

_DRAIN = "tonight, or now with `px0 nightly run --step ingest`"


def add(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A URL, or a file's path.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="KIND", help="What the URL is: playlist, video or page. Default: px0 tells."
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The note's title. Default: the source's own.")] = None,
    as_json: Json = False,
) -> None:
    """Add a video, a web page, a PDF or a text file, or queue a playlist."""
    with opened() as access:
        added = brain.add(access, source, kind, title)
    if added.job:
        out.report(added, f"Queued {added.source} as job {added.job}. It is fetched {_DRAIN}.", as_json)
    else:
        out.report(added, f"{added.status.capitalize()}: {added.path}", as_json)


def search(
    text: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Words, or a whole question.")],
    limit: Annotated[int, typer.Option(help="How many passages to show.")] = 10,
    as_json: Json = False,
) -> None:
    """Find the passages of your notes that match best."""
    with opened() as access:
        passages = brain.search(access, " ".join(text), limit)
    if as_json:
        out.print_json(passages)
        return
    for passage in passages:
        print(f"{out.paint(passage.path, 'cyan')}: {out.paint(passage.heading, bold=True)}")
        out.say("".join(f"  {line}\n" for line in passage.text.splitlines() if line.strip()))
    if not passages:
        out.warn("Nothing matches.")


def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Throw the index away first.")] = False,
    as_json: Json = False,
) -> None:
    """Bring the search index in step with your notes."""
    with opened() as access:
        indexed = brain.reindex(access, rebuild=rebuild)
    out.report(indexed, indexed.detail, as_json)


def queue(
    job: Annotated[
        str | None,
        typer.Argument(metavar="[JOB]", help="For --retry and --remove: a job's id, or a start of it."),
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Queue again what failed, in JOB or in all.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Forget JOB; its notes stay.")] = False,
    finished: Annotated[bool, typer.Option("--all", help="Also list finished jobs.")] = False,
    as_json: Json = False,
) -> None:
    """List the playlists waiting to be fetched, and retry those set aside."""
    with opened() as access:
        if retry and not remove:
            rows = brain.retry(access, job)
            said = f"Queued again: {', '.join(row.id for row in rows)}. Fetched {_DRAIN}."
            out.report(rows, said if rows else "Nothing has failed.", as_json)
        elif remove and job and not retry:
            row = brain.remove(access, job)
            out.report(row, f"Removed job {row.id} ({row.url}).", as_json)
        elif remove or job:
            raise UsageError("give either --retry [JOB] or --remove JOB")
        else:
            _list(brain.list_queue(access, finished=finished), as_json)


def _list(rows: list[brain.JobRow], as_json: bool) -> None:
    if as_json:
        out.print_json(rows)
        return
    if not rows:
        out.warn("The queue is empty.")
        return
    out.table(
        ("JOB", "STATE", "FETCHED", "SOURCE"),
        (
            (row.id, row.state, row.videos and f"{row.fetched} of {row.videos}", row.title or row.url)
            for row in rows
        ),
    )
    for row in rows:
        for failure in row.failures:
            out.say(
                f"\n{row.id}: {failure.url} ({failure.state}, attempts: {failure.attempts})\n  {failure.reason}"
            )
