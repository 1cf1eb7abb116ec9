"""The `heartbeat` action: named checks, one after the other, all of them whatever fails."""

import json
import shlex
import sys

from px0.actions.context import RunContext
from px0.errors import Exit, Px0Error
from px0.files import write_private
from px0.process import Child, describe_exit
from px0.run.runfiles import Scratch, Summary, scratch
from px0.workflow.model import Check
from px0.yamlfile.kinds import argv_of


def perform(context: RunContext) -> int:
    checks = context.workflow.heartbeat or []
    failed: list[str] = []
    lines: list[str] = []
    for check in checks:
        # This is what remains if the run times out here.
        headline = f"{check.name} did not finish" + (f"; failed: {', '.join(failed)}" if failed else "")
        _summarise(context, headline, lines)
        failure = _failure_of(check)
        if failure:
            failed.append(check.name)
        lines.append(f"{check.name}: {failure or 'ok'}")
        print(lines[-1], flush=True)
    if not failed:
        _summarise(context, f"{len(checks)} of {len(checks)} checks passed", lines)
        return Exit.DONE
    _summarise(context, f"{len(failed)} of {len(checks)} checks failed: {', '.join(failed)}", lines)
    context.report(error=f"{', '.join(failed)} did not pass")
    return Exit.FAILED


def preview(context: RunContext) -> str:
    return "\n".join(
        f"{check.name}: {check.run if isinstance(check.run, str) else shlex.join(check.run)}"
        for check in context.workflow.heartbeat or []
    )


def _failure_of(check: Check) -> str | None:
    def pass_on(chunk: bytes) -> None:
        sys.stderr.buffer.write(chunk)
        sys.stderr.buffer.flush()

    try:
        child = Child(argv_of(check.run))
    except Px0Error as error:
        return str(error)
    child.wait(pass_on, pass_on)
    return describe_exit(child.exit_code) if child.exit_code else None


def _summarise(context: RunContext, headline: str, lines: list[str]) -> None:
    summary: Summary = {"headline": headline, "body": "\n".join(lines)}
    write_private(scratch(context.store, context.plan["run"], Scratch.SUMMARY), json.dumps(summary).encode())
