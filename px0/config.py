"""The store's settings: config.yaml, with config.local.yaml merged over it."""

import os
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from px0.store import Store
from px0.yamlfile.kinds import (
    Command,
    Count,
    Duration,
    Interval,
    Name,
    PathText,
    Period,
    Section,
    about,
    kind,
)
from px0.yamlfile.sources import Sources, read_sources

Days = Annotated[int, Meta(ge=0)]
Backoff = Duration | Annotated[list[Duration], Meta(min_length=1)]


class AlertRoute(StrEnum):
    DESKTOP = "desktop"
    TOOL = "tool"
    """Through the channel named by `channel`."""
    NONE = "none"


def read_address(text: str) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", text.strip())
    if not found or int(found[1]) > 65535:
        raise ValueError(f'"{text}" is not HOST:PORT, with a port up to 65535')
    return text.strip()


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def _url(text: str) -> str:
    if not re.match(r"[A-Za-z][\w+.-]*://", text.strip()):
        raise ValueError("is not a URL; it must start with a scheme, such as https://")
    return text.strip()


Address = Annotated[str, kind("HOST:PORT", read_address)]
Url = Annotated[str, kind("URL", _url)]


class DaemonSettings(Section):
    tick: Annotated[Interval, about("The longest that the loop sleeps.")] = "30s"
    late_after: Annotated[Period, about("A fire found later than this after it was due is late.")] = "90s"


class RunSettings(Section):
    timeout: Annotated[Period | None, about("The timeout of workflows that set none.")] = None
    max_attempts: Annotated[Count, about("Attempts for workflows that set no `retry`.")] = 1
    backoff: Annotated[Backoff, about("Waits between attempts; the last repeats.")] = field(
        default_factory=lambda: ["30s", "1m", "5m", "15m", "1h"]
    )
    stuck_after: Annotated[Period, about("A run with no timeout is stuck after this long.")] = "6h"
    max_late_parallel: Annotated[Count, about("How many late runs go at once.")] = 4


class LogSettings(Section):
    path: Annotated[PathText | None, about("The folder of runs' logs. Default: `logs/` in the state.")] = None
    max_file_size_mb: Annotated[Count, about("A run's log keeps its first and last parts within this.")] = 20
    retention_days: Annotated[Days, about("Days to keep the log of a run that did not fail.")] = 14
    retention_days_failed: Annotated[Days, about("Days to keep the log of a failed run.")] = 60
    record_retention_days: Annotated[Days, about("Days to keep a run's record.")] = 365
    max_records: Annotated[Count, about("Records to keep for each workflow.")] = 10_000


class OutputSettings(Section):
    path: Annotated[PathText, about("The folder that `output` paths start at.")] = "output"


class BrainSettings(Section):
    path: Annotated[PathText, about("The folder of notes; it may be an existing vault.")] = "brain"


class BackupSettings(Section):
    keep: Annotated[Count, about("How many nightly copies of the state to keep.")] = 10


class UpdateSettings(Section):
    check: Annotated[bool, about("Ask weekly, where this copy came from, for a newer version.")] = True
    index_url: Annotated[Url | None, about("A package index that you trust to hold px0's releases.")] = None


class WebSettings(Section):
    enabled: Annotated[bool, about("Have the daemon keep the dashboard running.")] = False
    bind: Annotated[Address, about("Where the dashboard listens.")] = "127.0.0.1:7430"


class NotifySettings(Section):
    on_failure: Annotated[
        AlertRoute | None, about("Where alerts go. Default: `tool` if `channel` is set, else `desktop`.")
    ] = None
    channel: Annotated[Name | None, about("The channel for alerts.")] = None
    target: Annotated[Name | None, about("Fills `{target}` in that channel's URL.")] = None
    run: Annotated[Command | None, about("A command to run after each failed run.")] = None


class AgentSettings(Section):
    default: Annotated[Name, about("The agent of prompts that name none.")] = "claude"


class WebhookSettings(Section):
    allow_http: Annotated[bool, about("Allow plain `http://` to hosts other than loopback.")] = False


class Config(Section):
    host: Annotated[Name | None, about("This machine's name in `hosts`. Default: its short host name.")] = (
        None
    )
    daemon: DaemonSettings = DaemonSettings()
    runs: RunSettings = RunSettings()
    logs: LogSettings = LogSettings()
    output: OutputSettings = OutputSettings()
    brain: BrainSettings = BrainSettings()
    backups: BackupSettings = BackupSettings()
    update: UpdateSettings = UpdateSettings()
    web: WebSettings = WebSettings()
    notify: NotifySettings = NotifySettings()
    channels: Annotated[dict[Name, Url], about("Apprise URLs by name; a URL may hold `{target}`.")] = field(
        default_factory=dict
    )
    agents: AgentSettings = AgentSettings()
    webhooks: WebhookSettings = WebhookSettings()

    @property
    def host_name(self) -> str:
        return self.host or os.uname().nodename.partition(".")[0]

    def logs_folder(self, store: Store) -> Path:
        return store.resolve(self.logs.path) if self.logs.path else store.state / "logs"


def sources_of(store: Store) -> Sources:
    """Raises ProblemsError if a file cannot be read."""
    return read_sources(store.config, store.config.name)


def parse(sources: Sources) -> Config:
    """Raises ProblemsError if a file is broken."""
    if not sources:
        return Config()
    from px0.yamlfile.document import Document

    return Document(Config, sources).valid()


def load_config(store: Store) -> Config:
    return parse(sources_of(store))
