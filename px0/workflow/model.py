"""Every key of a workflow. Validation, the JSON Schema and the reference tables all come from here."""

from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, field

from px0.config import Address, AlertRoute, Backoff, Url
from px0.workflow.values import BudgetText, Cron, HoursText, Instant, Rule, Selector, Until, Zone
from px0.yamlfile.kinds import (
    Command,
    Count,
    Duration,
    Interval,
    Link,
    Name,
    PathText,
    Period,
    Section,
    Text,
    Variable,
    about,
)

Names = Name | list[Name]


class Catchup(StrEnum):
    LATEST = "latest"
    ALL = "all"
    NONE = "none"


class Overlap(StrEnum):
    SKIP = "skip"
    WAIT = "wait"
    ALLOW = "allow"
    REPLACE = "replace"


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    ANY = "any"


class Loudness(StrEnum):
    DOT = "dot"
    QUIET = "quiet"
    LOUD = "loud"


class Session(StrEnum):
    ISOLATED = "isolated"
    CONTINUE = "continue"


class OutputTarget(StrEnum):
    FILE = "file"
    STDOUT = "stdout"


class Action(StrEnum):
    """Each is also the key that asks for it."""

    RUN = "run"
    HANDLER = "handler"
    PROMPT = "prompt"
    PROMPT_FILE = "prompt_file"
    WEBHOOK = "webhook"
    NOTIFY = "notify"
    HEARTBEAT = "heartbeat"


class Watch(Section):
    tool: Annotated[Name | None, about("The read-only tool to poll.")] = None
    command: Annotated[
        Command | None, about("In place of `tool`: prints a JSON array, JSON lines or lines.")
    ] = None
    args: Annotated[dict[str, Any], about("The tool's arguments.")] = field(default_factory=dict)
    select: Annotated[Selector | None, about("Where the items are in the result.")] = None
    key: Annotated[Name | None, about("The field that identifies an item.")] = None
    every: Annotated[Interval, about("How often to poll.")] = "5m"


class Files(Section):
    paths: Annotated[
        PathText | Annotated[list[PathText], Meta(min_length=1)], about("Globs; `**` crosses folders.")
    ]
    settle: Annotated[Duration, about("How long a file must stay unchanged.")] = "2s"


class After(Section):
    workflow: Annotated[Name, about("The workflow to follow.")]
    status: Annotated[Outcome, about("`failed` takes in `timeout` and `interrupted`.")] = Outcome.SUCCESS


class Trigger(Section):
    schedule: Annotated[
        Cron | Annotated[list[Cron], Meta(min_length=1)] | None, about("Cron, one or a list.")
    ] = None
    every: Annotated[Interval | None, about("A true interval; restarts do not reset it.")] = None
    at: Annotated[Instant | None, about("One instant, ISO 8601.")] = None
    rrule: Annotated[Rule | None, about("An RFC 5545 recurrence rule.")] = None
    watch: Annotated[Watch | None, about("Fire on items not seen before.")] = None
    files: Annotated[Files | None, about("Fire on new or changed files.")] = None
    after: Annotated[Name | After | None, about("Fire when another workflow's run ends.")] = None
    on_start: Annotated[bool, about("Fire once per boot.")] = False
    on_wakeup: Annotated[bool, about("Fire on wake from sleep, and on `px0 wakeup`.")] = False
    timezone: Annotated[Zone | None, about("An IANA name. Default: the machine's zone as it is now.")] = None
    catchup: Annotated[Catchup, about("What becomes of missed fires.")] = Catchup.LATEST
    max_late: Annotated[Period | None, about("A fire older than this is skipped.")] = None
    jitter: Annotated[Duration | None, about("Delay each fire by a stable offset of up to this.")] = None
    until: Annotated[Until | None, about("The last day or instant on which it fires.")] = None
    once: Annotated[bool, about("Finish after the first success.")] = False

    @property
    def has_clock(self) -> bool:
        return bool(self.schedule or self.every or self.at or self.rrule)

    @property
    def has_events(self) -> bool:
        return bool(self.watch or self.files or self.after or self.on_start or self.on_wakeup)

    @property
    def upstream(self) -> After | None:
        return After(workflow=self.after) if isinstance(self.after, str) else self.after


class Requires(Section):
    commands: Annotated[Names | None, about("Programs that must be on the PATH.")] = None
    env: Annotated[Names | None, about("Variables that must be set and not empty.")] = None
    tools: Annotated[Names | None, about("Tools that must exist.")] = None


class When(Section):
    hours: Annotated[HoursText | None, about("Skip unless the run starts within these hours.")] = None
    not_before: Annotated[Period | None, about("Skip if the last run started less than this ago.")] = None
    budget: Annotated[BudgetText | None, about("Skip once `10m/5h` of running or `$2/1d` is spent.")] = None
    requires: Annotated[Requires | None, about("Skip unless these are there.")] = None
    check: Annotated[Command | None, about("Skip unless this cheap command exits 0.")] = None
    lock_group: Annotated[Name | None, about("Hold while another run of this group is going.")] = None
    ac_power: Annotated[bool, about("Hold while on battery.")] = False
    network: Annotated[
        bool | Address, about("Hold until there is a default route, or HOST:PORT answers.")
    ] = False
    hosts: Annotated[Names | None, about("Only these machines fire it.")] = None


class Repository(Section):
    url: Annotated[Link, about("What to clone into the workbench.")]
    branch: Annotated[Name | None, about("Default: the repository's own.")] = None


class Webhook(Section):
    url: Annotated[Link, about("A template. Plain `http://` is for loopback only.")]
    method: Annotated[Name, about("The HTTP method.")] = "POST"
    headers: Annotated[dict[Name, str], about("Templates by header name.")] = field(default_factory=dict)
    body: Annotated[str | None, about("A template, sent as it renders.")] = None
    json: Annotated[Any, about("In place of `body`: data whose strings are templates.")] = None


class Notification(Section):
    title: Annotated[Text | None, about("A template. Default: the workflow's id.")] = None
    body: Annotated[str | None, about("A template.")] = None
    loudness: Annotated[Loudness, about("How much it interrupts.")] = Loudness.QUIET
    link: Annotated[Link | None, about("A URL to show with it; a template.")] = None
    channel: Annotated[Name, about("`desktop`, or a name under `channels` in the config.")] = "desktop"
    target: Annotated[Name | None, about("Fills `{target}` in the channel's URL.")] = None


class Check(Section):
    name: Annotated[Name, about("What the summary calls it.")]
    run: Annotated[Command, about("Passes by exiting 0.")]


class Output(Section):
    target: Annotated[OutputTarget, about("`stdout` is for manual workflows only.")] = OutputTarget.FILE
    path: Annotated[PathText | None, about("A template, relative to `output/`.")] = None


class Retry(Section):
    max_attempts: Annotated[Count | None, about("Attempts in all. Default: `runs.max_attempts`.")] = None
    backoff: Annotated[Backoff | None, about("Waits between attempts; the last repeats.")] = None


class OnFailure(Section):
    notify: Annotated[AlertRoute | None, about("Where alerts go; `tool` means `channel`.")] = None
    channel: Annotated[Name | None, about("The channel for alerts.")] = None
    target: Annotated[Name | None, about("Fills `{target}` in that channel's URL.")] = None
    run: Annotated[Command | None, about("A command to run after each failed run.")] = None
    pause_after: Annotated[Count | None, about("Pause the workflow after this many failures in a row.")] = (
        None
    )


class Create(Section):
    path: Annotated[PathText, about("The file to make, relative to the store; a template.")]
    template: Annotated[PathText, about("The file that holds its template.")]
    args: Annotated[dict[str, Any], about("More names for that template.")] = field(default_factory=dict)


class OnSuccess(Section):
    run: Annotated[Command | None, about("A command to run.")] = None
    notify: Annotated[Text | Notification | None, about("A notification to send.")] = None
    webhook: Annotated[Webhook | None, about("A request to send.")] = None
    create: Annotated[list[Create], about("Files to make; none is overwritten.")] = field(
        default_factory=list
    )


class Workflow(Section):
    description: Annotated[str | None, about("What it does.")] = None
    reason: Annotated[str | None, about("Why it exists.")] = None
    tags: Annotated[Names | None, about("Labels to filter by.")] = None
    enabled: Annotated[bool, about("`false` pauses it.")] = True
    trigger: Annotated[Trigger, about("When it is due. Without one it is manual.")] = Trigger()
    when: Annotated[When, about("Gates that skip or hold a fire.")] = When()
    overlap: Annotated[
        Overlap | None,
        about("If its last run is still going. Default: `skip` for clock triggers, else `wait`."),
    ] = None

    run: Annotated[
        Command | None, about("Text goes to `/bin/sh -c`; a list is an argv. Never templated.")
    ] = None
    handler: Annotated[Name | None, about("An executable in `handlers/`, without its extension.")] = None
    prompt: Annotated[Text | None, about("A template to send to an agent.")] = None
    prompt_file: Annotated[PathText | None, about("A file that holds the prompt.")] = None
    webhook: Annotated[Webhook | None, about("A request to send. Anything but 2xx fails.")] = None
    notify: Annotated[
        Text | Notification | None, about("A notification to send; text alone is its title.")
    ] = None
    heartbeat: Annotated[
        Annotated[list[Check], Meta(min_length=1)] | None, about("Named checks; it fails if any does.")
    ] = None

    stdin: Annotated[str | None, about("Text for the standard input of `run` or `handler`.")] = None
    env: Annotated[dict[Variable, str], about("Variables for the run, as typed.")] = field(
        default_factory=dict
    )
    env_file: Annotated[PathText | None, about("A dotenv file of secrets; if missing, the run fails.")] = None
    workdir: Annotated[PathText, about("Where it runs; `.` is the store.")] = "."
    timeout: Annotated[
        Period | None, about("Awake time for each attempt. Default: none for commands, 30m for the rest.")
    ] = None

    agent: Annotated[Name | None, about("Who gets the prompt. Default: `agents.default`.")] = None
    agent_args: Annotated[list[str], about("More arguments for the agent.")] = field(default_factory=list)
    repositories: Annotated[list[Link | Repository], about("Cloned into the workbench first.")] = field(
        default_factory=list
    )
    context: Annotated[
        Text | list[Text] | None, about("Brain searches whose best passages join the prompt.")
    ] = None
    workbench: Annotated[bool, about("Run the agent in a throwaway folder rather than `workdir`.")] = True
    workbench_ttl: Annotated[Duration, about("How long a workbench is kept.")] = "7d"
    session: Annotated[Session, about("`continue` resumes the last run's conversation.")] = Session.ISOLATED

    output: Annotated[Output | None, about("Also write stdout to a file, on success.")] = None
    retry: Annotated[Retry, about("Attempts after a failure.")] = Retry()
    on_failure: Annotated[OnFailure, about("Wins over the store's `notify` settings.")] = OnFailure()
    on_success: Annotated[OnSuccess, about("What follows a successful run.")] = OnSuccess()
    ping: Annotated[Url | None, about("Gets start, success and failure pings, as Healthchecks wants.")] = None

    @property
    def action(self) -> Action:
        return next(action for action in Action if getattr(self, action) is not None)

    @property
    def is_prompt(self) -> bool:
        return bool(self.prompt or self.prompt_file)

    @property
    def is_command(self) -> bool:
        return bool(self.run or self.handler)

    @property
    def commands(self) -> list[str | list[str]]:
        """All that are written in it."""
        watch, checks = self.trigger.watch, (check.run for check in self.heartbeat or ())
        found = (
            self.run,
            self.when.check,
            self.on_success.run,
            self.on_failure.run,
            watch and watch.command,
            *checks,
        )
        return [command for command in found if isinstance(command, str | list)]

    @property
    def is_triggered(self) -> bool:
        return self.trigger.has_clock or self.trigger.has_events
