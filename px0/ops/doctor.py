"""Will the workflows fire, and will you hear of it if they fail? Each check offers its fix."""

import sqlite3
from collections.abc import Callable, Iterator

import msgspec

from px0.actions.channels import alert_route, notifies_desktop, why_undeliverable
from px0.actions.message import DESKTOP, Route
from px0.errors import Px0Error
from px0.failures import explain
from px0.ops import doctor_files, doctor_programs, doctor_service
from px0.ops.access import Access
from px0.ops.findings import Finding, Health
from px0.ops.validation import validate
from px0.phrasing import some_of
from px0.problems import Severity
from px0.workflow import catalog


class Check(msgspec.Struct):
    name: str
    status: Health
    message: str
    remedy: str | None
    fixable: bool
    """Whether `--fix` would deal with it."""


class Diagnosis(msgspec.Struct):
    ok: bool
    checks: list[Check]


def _workflows(access: Access) -> Iterator[Finding]:
    problems = validate(access)
    for severity, health, verdict in (
        (Severity.ERROR, Health.FAILED, "not valid"),
        (Severity.WARNING, Health.WARNING, "may not work as meant"),
    ):
        if files := sorted({problem.file for problem in problems if problem.severity is severity}):
            yield Finding(health, f"{verdict}: {some_of(files)}", "px0 workflows validate")
    if not problems:
        yield Finding(Health.OK, "every file is valid")


def _alerts(access: Access) -> Iterator[Finding]:
    settings = ("channels.alerts URL", "notify.channel alerts", "notify.on_failure tool")
    remedy = "; ".join(f"px0 config set {setting}" for setting in settings)
    route = alert_route(access.config)
    if route and (why := why_undeliverable(access.config, route)):
        yield Finding(Health.FAILED, f"alerts cannot be delivered: {why}", remedy)
    elif route:
        yield Finding(Health.OK, f"alerts go to {route.channel}")
    elif access.config.notify.run:
        yield Finding(Health.OK, "failures go to the command in notify.run")
    else:
        yield Finding(Health.WARNING, "alerts are off, so only `px0 status` shows a failure", remedy)


def _desktop(access: Access) -> Iterator[Finding]:
    condition = "file IS NOT NULL AND enabled AND json_extract(spec, '$.notify') IS NOT NULL"
    entries = catalog.select(
        access.db, f"{condition} AND id NOT IN (SELECT workflow FROM cursors WHERE completed_at)"
    )
    names = [entry.id for entry in entries if entry.workflow and notifies_desktop(entry.workflow)]
    if names and (why := why_undeliverable(access.config, Route(DESKTOP))):
        message = f"{some_of(names)} cannot be shown: {why}"
        yield Finding(Health.FAILED, message, f"px0 workflows edit {names[0]}")


Examination = Callable[[Access], Iterator[Finding]]

# In the order in which their fixes depend on each other.
_EXAMINATIONS: dict[str, Examination] = {
    "permissions": doctor_files.permissions,
    "state": doctor_files.state,
    "service": doctor_service.service,
    "ticks": doctor_service.recent_ticks,
    "workflows": _workflows,
    "programs": doctor_programs.programs,
    "alerts": _alerts,
    "desktop": _desktop,
}


def diagnose(access: Access, *, fix: bool = False) -> Diagnosis:
    checks = []
    for name, examination in _EXAMINATIONS.items():
        findings = _examine(access, examination)
        if fix and any(finding.fix for finding in findings):
            findings = _mend(access, examination, findings)
        checks += [Check(name, one.health, one.message, one.remedy, one.fix is not None) for one in findings]
    return Diagnosis(all(check.status is not Health.FAILED for check in checks), checks)


def _examine(access: Access, examination: Examination) -> list[Finding]:
    """A check that cannot be made has failed, and the others go on."""
    try:
        return list(examination(access))
    except (Px0Error, OSError, sqlite3.Error) as error:
        return [Finding(Health.FAILED, explain(error, access.store))]


def _mend(access: Access, examination: Examination, findings: list[Finding]) -> list[Finding]:
    """A fix counts once a second look no longer finds the fault."""
    errors = []
    for finding in findings:
        try:
            if finding.fix:
                finding.fix()
        except (Px0Error, OSError, sqlite3.Error) as error:
            errors.append(Finding(Health.FAILED, f"the fix failed: {explain(error, access.store)}"))
    tried = {finding.message for finding in findings if finding.fix}
    after = [one._replace(fix=None) if one.message in tried else one for one in _examine(access, examination)]
    left = {finding.message for finding in after}
    gone = [] if errors else [one.message for one in findings if one.fix and one.message not in left]
    return [*(Finding(Health.FIXED, message) for message in gone), *errors, *after]
