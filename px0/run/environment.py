"""The variables that a run, a hook or a poll is given."""

import os
import pwd
import sys
from collections.abc import Mapping

from px0.clock import iso
from px0.run.runfiles import Scratch, scratch
from px0.state import installation
from px0.state.memory import Memory
from px0.state.runs import Plan, Upstream
from px0.store import Store

_FILES = {
    "PX0_ITEMS_FILE": Scratch.ITEMS,
    "PX0_CARRY_IN": Scratch.CARRY_IN,
    "PX0_CARRY_OUT": Scratch.CARRY_OUT,
    "PX0_SUMMARY_FILE": Scratch.SUMMARY,
    "PX0_DEFER_FILE": Scratch.DEFER,
}
_OF_A_RUN = {
    *_FILES,
    *("PX0_WORKFLOW", "PX0_RUN_ID", "PX0_TRIGGER", "PX0_DUE_AT", "PX0_LATE", "PX0_ATTEMPT"),
    *("PX0_SINCE_TIME", "PX0_SINCE_COMMIT", "PX0_STATUS", "PX0_EXIT_CODE", "PX0_OUTPUT_FILE"),
}


def base(store: Store) -> dict[str, str]:
    """px0's own environment, made good where a service manager left it bare."""
    variables = {name: value for name, value in os.environ.items() if name not in _OF_A_RUN}
    installed = installation.read(store)
    if not all(variables.get(name) for name in ("HOME", "USER", "LOGNAME")):
        name, home = _account()
        variables = {"HOME": home, "USER": name, "LOGNAME": name} | variables
    if not variables.get("LANG"):
        variables["LANG"] = (installed and installed["lang"]) or _UTF8
    # px0's own folder comes last, so that `px0 summary` works in any run.
    paths = (installed["path"] if installed else "", variables.get("PATH", os.defpath), _program_folder())
    variables["PATH"] = ":".join(dict.fromkeys(filter(None, ":".join(paths).split(":"))))
    variables["PX0_HOME"] = str(store.home)
    return variables


_UTF8 = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


def _program_folder() -> str:
    return os.path.dirname(sys.executable)


def _account() -> tuple[str, str]:
    try:
        account = pwd.getpwuid(os.getuid())
    except KeyError:
        return str(os.getuid()), "/"
    return account.pw_name, account.pw_dir


def declared(variables: Mapping[str, str], inherited: Mapping[str, str]) -> dict[str, str]:
    """A workflow's variables over the inherited ones. Only in PATH does `$PATH` stand for anything."""
    merged = {**inherited, **variables}
    if "PATH" in variables:
        folders = (
            inherited["PATH"] if folder in ("$PATH", "${PATH}") else os.path.expanduser(folder)
            for folder in variables["PATH"].split(":")
        )
        merged["PATH"] = ":".join(folders)
    return merged


def of_run(store: Store, plan: Plan, memory: Memory) -> dict[str, str]:
    variables = {name: scratch(store, plan["run"], file) for name, file in _FILES.items()}
    variables.update(
        PX0_WORKFLOW=plan["workflow"],
        PX0_RUN_ID=plan["run"],
        PX0_TRIGGER=plan["trigger"],
        PX0_DUE_AT=iso(plan["due_at"]),
        PX0_LATE=str(int(plan["late"])),
        PX0_ATTEMPT="1",
        PX0_SINCE_TIME=iso(memory.since_time) if memory.since_time else "",
        PX0_SINCE_COMMIT=memory.since_commit or "",
    )
    return variables | (of_upstream(plan["upstream"]) if "upstream" in plan else {})


def of_upstream(upstream: Upstream) -> dict[str, str]:
    printed = os.path.exists(upstream["output_file"])
    return {
        "PX0_STATUS": upstream["status"],
        "PX0_EXIT_CODE": "" if upstream["exit_code"] is None else str(upstream["exit_code"]),
        "PX0_OUTPUT_FILE": upstream["output_file"] if printed else os.devnull,
    }
