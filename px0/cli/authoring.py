"""`workflows add`, `workflows new` and `remind`."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

from px0.cli import changed, output
from px0.cli.output import Json
from px0.errors import RefusedError, UsageError
from px0.ops.access import opened
from px0.workflow.model import Catchup, Loudness, Overlap

Name = Annotated[str | None, Option(help="Its id. Default: made from what it does.")]
Agent = Annotated[str | None, Option(help="The agent to ask. Default: agents.default.")]
Channel = Annotated[str | None, Option(help="The notification's channel. Default: desktop.")]
Target = Annotated[str | None, Option(help="Fills {target} in that channel's URL.")]


def add(
    schedule: Annotated[
        str, Argument(help='Cron, "every 90m", "in 30m", an ISO time, plain English, or manual.')
    ],
    name: Name = None,
    run: Annotated[str | None, Option(help="Action: a shell command.")] = None,
    handler: Annotated[str | None, Option(help="Action: an executable in handlers/.")] = None,
    prompt: Annotated[str | None, Option(help="Action: a prompt for an agent.")] = None,
    prompt_file: Annotated[str | None, Option(help="Action: a file that holds the prompt.")] = None,
    webhook: Annotated[str | None, Option(help="Action: a URL to call.")] = None,
    notify: Annotated[str | None, Option(help="Action: a notification's title.")] = None,
    stdin: Annotated[str | None, Option(help="Text for the command's standard input.")] = None,
    agent: Agent = None,
    method: Annotated[str | None, Option(help="The webhook's method. Default: POST.")] = None,
    header: Annotated[list[str] | None, Option(help='"Name: value" for the webhook; repeatable.')] = None,
    body: Annotated[str | None, Option(help="The webhook's or the notification's body.")] = None,
    json_body: Annotated[str | None, Option(help="The webhook's body, as JSON.")] = None,
    channel: Channel = None,
    target: Target = None,
    loudness: Annotated[Loudness | None, Option(help="How much the notification interrupts.")] = None,
    link: Annotated[str | None, Option(help="A URL to show with the notification.")] = None,
    description: Annotated[str | None, Option(help="What it does.")] = None,
    tag: Annotated[list[str] | None, Option(help="A label; repeatable.")] = None,
    timezone: Annotated[str | None, Option(help="An IANA name. Default: the machine's zone.")] = None,
    timeout: Annotated[str | None, Option(help="For each attempt, like 10m.")] = None,
    max_attempts: Annotated[int | None, Option(help="Attempts in all.")] = None,
    catchup: Annotated[Catchup | None, Option(help="What becomes of missed fires.")] = None,
    overlap: Annotated[Overlap | None, Option(help="If its last run is still going.")] = None,
    env: Annotated[list[str] | None, Option(help="NAME=VALUE; repeatable.")] = None,
    env_file: Annotated[str | None, Option(help="A dotenv file of secrets.")] = None,
    workdir: Annotated[str | None, Option(help="Where it runs. Relative paths start at the store.")] = None,
    output_path: Annotated[
        str | None, Option("--output", help="Also write stdout here, under output/.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a new workflow, and show when it fires."""
    from px0.ops import authoring

    try:
        data = None if json_body is None else json.loads(json_body)
    except ValueError as error:
        raise UsageError(f"--json-body is not JSON: {error}") from None
    options = authoring.NewWorkflow(
        schedule=schedule,
        name=name,
        description=description,
        tags=tag or [],
        timezone=timezone,
        catchup=catchup,
        overlap=overlap,
        run=run,
        handler=handler,
        stdin=stdin,
        prompt=prompt,
        prompt_file=prompt_file,
        agent=agent,
        webhook=webhook,
        method=method,
        headers={key: value.strip() for key, value in changed.pairs(header, "--header", ":").items()},
        json=data,
        body=body,
        notify=notify,
        channel=channel,
        target=target,
        loudness=loudness,
        link=link,
        env=changed.pairs(env, "--env"),
        env_file=env_file,
        workdir=workdir,
        timeout=timeout,
        max_attempts=max_attempts,
        output=output_path,
    )
    with opened() as access:
        saved = authoring.add(access, options)
    changed.announce(saved, f"Added {saved.id}: {access.store.home / saved.file}", as_json)


def remind(
    text: Annotated[str, Argument(help="What to say; it is shown as typed.")],
    at: Annotated[str | None, Option(help='A time, like 17:00 or "tomorrow 9am".')] = None,
    delay: Annotated[str | None, Option("--in", help="A delay, like 20m.")] = None,
    name: Name = None,
    channel: Channel = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Send yourself a notification later."""
    from px0.ops import authoring

    with opened() as access:
        saved = authoring.remind(access, text, at=at, delay=delay, name=name, channel=channel, target=target)
    changed.announce(saved, f"Added {saved.id}", as_json)


def new(
    sentence: Annotated[str, Argument(help="What should happen, and when.")],
    name: Name = None,
    agent: Agent = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Save the draft without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Have an agent draft a workflow, and save it if you approve."""
    from px0.ops import authoring, drafting

    with opened() as access:
        draft = drafting.draft(access, sentence, name=name, agent=agent)
        output.warn(f"# workflows/{draft.id}.yaml\n{draft.text}\nFires: {draft.preview.schedule}")
        for problem in () if yes else draft.preview.problems:
            output.warn(str(problem))
        if not yes and not changed.agrees("Save it?"):
            raise RefusedError("the draft was not saved; approve it on a terminal, or pass --yes")
        saved = authoring.create(access, draft.id, draft.text)
    changed.announce(saved, f"Added {saved.id}: {access.store.home / saved.file}", as_json)
