"""One attempt at a run's command, and what it leaves in the run's scratch files."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from px0.durations import spell
from px0.errors import Exit, Px0Error
from px0.files import drafting, open_private
from px0.masking import Masker
from px0.process import Child, Ending, describe_exit
from px0.run import runfiles
from px0.run.outcome import Result
from px0.run.runfiles import Report, Scratch, Summary
from px0.run.runlog import RunLog
from px0.state.runs import Notes, Plan, Status
from px0.store import Store

MAX_CARRY = 4096
_MAX_SUMMARY = 512 * 1024
_MAX_HEADLINE = 300
_LEFT_BY_AN_ATTEMPT = (Scratch.CARRY_OUT, Scratch.SUMMARY, Scratch.DEFER, Scratch.REPORT, Scratch.OUTPUT)


class Attempts:
    def __init__(self, store: Store, plan: Plan, log: RunLog, masker: Masker, output: str | None) -> None:
        self.store, self.plan, self.log, self.masker, self.output = store, plan, log, masker, output
        self.count = 0
        self._spool: int | None = None
        self._spool_error: OSError | None = None

    def _path(self, file: Scratch) -> str:
        return runfiles.scratch(self.store, self.plan["run"], file)

    def make(
        self, env: dict[str, str], stop: int, on_start: Callable[[Child], object]
    ) -> tuple[Result, Report]:
        self.count += 1
        if self.count > 1:
            runfiles.clear(self.store, self.plan["run"], _LEFT_BY_AN_ATTEMPT)
            self.log.begin_attempt()
        try:
            child = Child(
                self.plan["argv"],
                env=env | {"PX0_ATTEMPT": str(self.count)},
                cwd=self.plan["workdir"],
                stdin=(self.plan["stdin"] or "").encode(),
            )
        except Px0Error as error:
            self.log.say(str(error))
            return Result(Status.FAILED, self.masker.text(f"could not run: {error}")), {}
        on_start(child)
        ending = child.wait(
            self._keep_whole if self.output else self.log.stdout,
            self.log.stderr,
            timeout=self.plan["timeout"],
            stop=stop,
            on_quiet=self.log.flush,
        )
        self.log.end_attempt()
        told = self._read_json(Scratch.REPORT) or {}
        report: Report = self.masker.data(told)
        if "session" in told:
            # It is never shown, and with a mask in its folder or repositories it would not be found again.
            report["session"] = told["session"]
        result = self._with_summary(self._judge(ending, child.exit_code, report))
        if self.output:
            result = self._publish(result, self.output)
        return result, report

    def _judge(self, ending: Ending, exit_code: int, report: Report) -> Result:
        if ending is Ending.STOPPED:
            return Result(Status.CANCELLED)
        if ending is Ending.TIMED_OUT:
            return Result(Status.TIMEOUT, f"timed out after {spell(self.plan['timeout'] or 0)}")
        excuse = (
            runfiles.read_small(self._path(Scratch.DEFER), _MAX_SUMMARY)
            if exit_code == Exit.NOT_RUN
            else None
        )
        if exit_code and not (excuse and excuse.strip()):
            detail = f"failed: {report['error']}" if "error" in report else describe_exit(exit_code)
            # As a shell reports a death by signal.
            return Result(Status.FAILED, detail, exit_code=exit_code if exit_code > 0 else 128 - exit_code)
        carry = runfiles.read_small(self._path(Scratch.CARRY_OUT), MAX_CARRY + 1)
        if carry and len(carry) > MAX_CARRY:
            detail = "wrote more than the limit of 4 KB to PX0_CARRY_OUT; keep the rest in a file of its own"
            report["permanent"] = True
            return Result(Status.FAILED, detail, exit_code=exit_code)
        if excuse:
            reason = self.masker.text(excuse.decode(errors="replace")).strip()[:_MAX_HEADLINE]
            return Result(Status.DEFERRED, f"deferred: {reason}", reason, exit_code, carry=carry)
        return Result(Status.SUCCESS, exit_code=0, carry=carry)

    def _read_json(self, file: Scratch) -> dict[str, Any] | None:
        content = runfiles.read_small(self._path(file), _MAX_SUMMARY)
        if not content:
            return None
        text = content.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text), dict):
                return value
        headline, _, body = text.strip().partition("\n")
        return {"headline": headline, "body": body.strip()}

    def _with_summary(self, result: Result) -> Result:
        summary: Summary = self.masker.data(self._read_json(Scratch.SUMMARY))
        if not summary:
            return result
        notes: Notes = {"attention": bool(summary.get("attention"))}
        for part in ("body", "notes"):
            if summary.get(part):
                notes[part] = _storable(summary[part])
        headline = " ".join(_storable(summary.get("headline", "")).split())[:_MAX_HEADLINE]
        return result._replace(summary=headline or None, notes=notes)

    def _keep_whole(self, chunk: bytes) -> None:
        self.log.stdout(chunk)
        try:
            if self._spool is None:
                self._spool = open_private(self._path(Scratch.OUTPUT), os.O_WRONLY)
            while chunk:
                chunk = chunk[os.write(self._spool, chunk) :]
        except OSError as error:
            self._spool_error = error

    def _publish(self, result: Result, target: str) -> Result:
        spool, error, self._spool, self._spool_error = self._spool, self._spool_error, None, None
        if spool is not None:
            os.close(spool)
        if result.status is not Status.SUCCESS:
            return result
        try:
            if error:
                raise error
            _copy_atomically(os.devnull if spool is None else self._path(Scratch.OUTPUT), target)
        except OSError as failure:
            detail = f"ran, but its output could not be written to {target}: {failure.strerror}"
            return result._replace(status=Status.FAILED, detail=self.masker.text(detail))
        return result._replace(notes=(result.notes or Notes()) | {"output": target})


def _storable(value: object) -> str:
    return str(value).encode(errors="replace").decode()


def _copy_atomically(source: str, target: str) -> None:
    """The output is the job's own file, so it gets the user's umask."""
    import shutil

    with open(source, "rb") as reader, drafting(Path(target), private=False) as writer:
        shutil.copyfileobj(reader, writer)
