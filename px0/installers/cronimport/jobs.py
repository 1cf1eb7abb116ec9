"""One crontab job as a workflow that behaves as the line did."""

import os
import pwd
import re
import shutil
from typing import Any, NamedTuple

from px0.installers.cronimport import times
from px0.installers.cronimport.lines import Job
from px0.installers.crontab import DEFAULT_PATH, DEFAULT_SHELL
from px0.installers.shellwords import subject_of
from px0.workflow.model import Catchup, Overlap, Workflow
from px0.workflow.secrets import written_secrets

TAG = "crontab"
IMPORTED = "# Imported from cron as job"
"""The start of a comment in each workflow, before the job's fingerprint."""
_FOR_CRON_ITSELF = (
    "CRON_TZ",
    "RANDOM_DELAY",
    "LOGNAME",
    "MAILFROM",
    "CONTENT_TYPE",
    "CONTENT_TRANSFER_ENCODING",
)


class StaysInCronError(ValueError):
    """The line is sound, but not one that this user's px0 can take."""


class Conversion(NamedTuple):
    keys: dict[str, Any]
    secrets: dict[str, str]
    """Variables for the `.local` file, which git and the history leave out."""
    notes: list[str]


def name_for(job: Job) -> str:
    words = re.findall(r"[^\W_]+", (subject_of(job.command) or "").lower())
    return "-".join(words)[:40].strip("-") or "job"


def convert(job: Job) -> Conversion:
    """Raises ValueError with the reason why it cannot be carried over."""
    notes: list[str] = []
    trigger = _trigger(job, notes)
    command = _command(job, notes)
    env = _variables(job, notes)
    secrets = {name: value for name, value in env.items() if written_secrets(Workflow(env={name: value}))}
    keys = {
        "description": job.comment,
        "tags": [TAG],
        "enabled": False,
        "trigger": trigger,
        "overlap": Overlap.ALLOW.value,
        "run": command if env["SHELL"] == DEFAULT_SHELL else [env["SHELL"], "-c", command],
        "stdin": job.stdin,
        "workdir": env.get("HOME") or "~",
        "env": {name: value for name, value in env.items() if name not in secrets},
    }
    return Conversion(keys, secrets, notes)


def _trigger(job: Job, notes: list[str]) -> dict[str, Any]:
    if job.when.lower() == "@reboot":
        return {"on_start": True}
    schedule, remarks = times.translate(job.when)
    notes += remarks
    trigger = {"schedule": schedule}
    if zone := job.variables.get("CRON_TZ"):
        trigger["timezone"] = zone
        notes.append(
            "CRON_TZ is now trigger.timezone; Debian's and macOS's cron ignore it, so check the hour"
        )
    if (delay := job.variables.get("RANDOM_DELAY", "")).isdecimal() and delay.strip("0"):
        trigger["jitter"] = f"{delay}m"
    return trigger | {"catchup": Catchup.NONE.value}


def _user_id(name: str) -> int | None:
    try:
        return pwd.getpwnam(name).pw_uid
    except KeyError:
        return None


def _is_user_before_command(first: str, rest: str, path: str) -> bool:
    """`mail` and `backup` name both accounts and programs, so what follows decides."""
    if _user_id(first) is None or shutil.which(first, path=path):
        return False
    second = rest.split()[0]
    return (
        first == "root" or second.startswith("/") or second == "cd" or bool(shutil.which(second, path=path))
    )


def _command(job: Job, notes: list[str]) -> str:
    first, *rest = job.command.split(maxsplit=1)
    if re.fullmatch(r"[*?\d][*\d/,-]*", first):
        raise ValueError(f'its command starts with "{first}"; a crontab line has five time fields, not six')
    if job.user is None:
        if rest and _is_user_before_command(first, rest[0], job.variables.get("PATH", DEFAULT_PATH)):
            raise ValueError(f'"{first}" is a user, not a command; import a system crontab with --system')
    elif not re.fullmatch(r"[\w.@$:-]+", job.user):
        raise ValueError(f'"{job.user}" is not a user; if the file names none, leave out --system')
    elif _user_id(job.user) != os.getuid():
        raise StaysInCronError(f'it runs as the user "{job.user}"; import it as that user')
    if re.search(r"\bpx0['\"]? daemon (tick|start|serve)\b", job.command):
        raise StaysInCronError("it is what keeps px0 itself going")
    if re.search("[“”‘’]", job.command + "".join(job.variables.values())):
        notes.append("typographic quotes are kept as they are; to cron and the shell they are not quotes")
    if job.stdin and re.search(r"\+['\"]?$", job.command):
        notes.append(r"cron ends the command at its first %, and so does the workflow; \% was probably meant")
    # These options of cronie and the BSDs are about mail and syslog.
    return re.sub(r"^(-[nq]\s+)+", "", job.command)


def _variables(job: Job, notes: list[str]) -> dict[str, str]:
    env = {"SHELL": DEFAULT_SHELL, "PATH": DEFAULT_PATH, **job.variables}
    if env.get("MAILTO"):
        notes.append(
            "mail to MAILTO is not carried over: output goes to `px0 runs logs`, and a failure sends an alert"
        )
    else:
        env.pop("MAILTO", None)
    if padded := [name for name, value in env.items() if value.endswith((" ", "\t"))]:
        notes.append(f"Debian's cron drops blanks at the end of a value, even in quotes: {', '.join(padded)}")
        env |= {name: env[name].rstrip(" \t") for name in padded}
    folders = env["PATH"].split(":")
    if len(kept := [folder for folder in folders if folder not in ("$PATH", "${PATH}")]) < len(folders):
        notes.append(
            "$PATH is left out of PATH, as cron never expanded it; in the workflow you may put it back"
        )
        env["PATH"] = ":".join(kept) or DEFAULT_PATH
    return {name: value for name, value in env.items() if name not in _FOR_CRON_ITSELF}
