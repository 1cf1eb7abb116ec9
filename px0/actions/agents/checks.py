"""What validation can tell of a prompt by looking at the store and the machine."""

from collections.abc import Iterator

from px0.config import Config
from px0.errors import InvalidError, NotFoundError
from px0.problems import Finding, Severity
from px0.store import Store
from px0.workflow import rules, templates
from px0.workflow.model import Overlap, Session, Workflow
from px0.workflow.values import Budget


def findings(store: Store, config: Config, workflow: Workflow) -> Iterator[Finding]:
    # Not `is_prompt`: a file that is being validated may have no action at all.
    if workflow.prompt or workflow.prompt_file:
        yield from _of_file(store, workflow)
        yield from _of_agent(store, config, workflow)
        if workflow.session is Session.CONTINUE and workflow.overlap is Overlap.ALLOW:
            yield "overlap", "lets two runs continue one session at once; use skip or wait", Severity.WARNING


def _of_file(store: Store, workflow: Workflow) -> Iterator[Finding]:
    from px0.actions.agents.prompt_text import template_of

    if not workflow.prompt_file:
        return
    try:
        template = template_of(store, workflow)
    except InvalidError as error:
        yield "prompt_file", str(error), Severity.ERROR
    else:
        if mistake := templates.mistake_in(template, rules.template_names(workflow)):
            yield "prompt_file", f"{workflow.prompt_file} {mistake}", Severity.ERROR


def _of_agent(store: Store, config: Config, workflow: Workflow) -> Iterator[Finding]:
    import shutil

    from px0.actions.agents import profiles
    from px0.run import environment

    name = workflow.agent or config.agents.default
    key = "agent" if workflow.agent else "prompt" if workflow.prompt else "prompt_file"
    try:
        profile = profiles.find(store, name)
    except (NotFoundError, InvalidError) as error:
        yield key, str(error), Severity.WARNING if isinstance(error, NotFoundError) else Severity.ERROR
        return
    env = environment.declared(workflow.env, environment.base(store))
    if not profiles.program_of(store, profile, env):
        yield key, profiles.why_missing(name, profile), Severity.WARNING
    if workflow.repositories and not shutil.which("git", path=env["PATH"]):
        yield "repositories", "need git, which is not on the PATH; install it", Severity.WARNING
    if workflow.session is Session.CONTINUE and not profile.resume:
        message = f"has no effect, as the agent {name} has no `resume` in its profile"
        yield "session", message, Severity.WARNING
    reports_cost = profile.format in (profiles.Format.CLAUDE, profiles.Format.OPENCODE)
    if workflow.when.budget and Budget.read(workflow.when.budget).is_money and not reports_cost:
        message = f"is never reached, as the agent {name} reports no cost; give a time, like 10m/5h"
        yield "when.budget", message, Severity.WARNING
