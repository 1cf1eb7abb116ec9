"""The throwaway folder in which an agent works, and the repositories in it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from px0.actions.agents import sessions
from px0.durations import seconds
from px0.errors import Px0Error
from px0.files import make_folder, remove_tree
from px0.phrasing import numbered
from px0.process import capture
from px0.state import runs
from px0.state.database import Database
from px0.store import Store
from px0.workflow import catalog
from px0.workflow.folder import names_in
from px0.workflow.model import Repository, Session, Workflow


def path_of(store: Store, workflow_id: str, run_id: str) -> Path:
    return store.workbenches / workflow_id / run_id


def make_empty(path: Path) -> None:
    """An earlier attempt of the same run may have left things there."""
    try:
        remove_tree(path)
        make_folder(path)
    except OSError as error:
        raise Px0Error(f"cannot make an empty workbench at {path}: {error.strerror}") from None


def checkouts(repositories: Sequence[str | Repository]) -> dict[str, Repository]:
    """By the name of the subfolder that each gets."""
    named: dict[str, Repository] = {}
    for given in repositories:
        repository = Repository(url=given) if isinstance(given, str) else given
        last = re.split(r"[/:]", repository.url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
        # Never a dot-folder, where an agent would look for its own settings.
        stem = re.sub(r"[^\w.-]", "-", last).lstrip(".-") or "repository"
        named[next(name for name in numbered(stem) if name not in named)] = repository
    return named


def check_out(store: Store, repository: Repository, target: Path, env: Mapping[str, str]) -> str:
    """Clone it, or bring up to date the clone of a continued session. Returns a line for the log."""

    def git(folder: Path, *arguments: str) -> str | None:
        done = capture(["git", *arguments], timeout=None, env={**env, "GIT_TERMINAL_PROMPT": "0"}, cwd=folder)
        fatal = re.search(r"^fatal: (.*)", done.stderr, re.MULTILINE)
        return done.failure and (fatal[1] if fatal else done.failure)

    if not (target / ".git").exists():
        branch = [f"--branch={repository.branch}"] if repository.branch else []
        source = os.path.expanduser(repository.url)
        # Hard links would let the agent damage the objects of a local original.
        if failure := git(
            store.home, "clone", "--quiet", "--no-hardlinks", *branch, "--", source, str(target)
        ):
            raise Px0Error(f"cannot clone {repository.url}: {failure}")
        return f"cloned {repository.url} into {target.name}/"
    has_own_commits = git(target, "merge-base", "--is-ancestor", "HEAD", "@{upstream}")
    if failure := git(target, "fetch", "--quiet", "origin"):
        raise Px0Error(f"cannot fetch {repository.url}: {failure}")
    # A reset also follows a branch that was rewritten, and with --keep it loses no edit.
    update = ("merge", "--ff-only") if has_own_commits else ("reset", "--keep")
    if failure := git(target, *update, "--quiet", "@{upstream}"):
        return f"fetched {target.name}/, but left its files as the agent had them: {failure}"
    return f"brought {target.name}/ up to date"


def expired(store: Store, now: float) -> list[Path]:
    """Those whose `workbench_ttl` has passed, and that no open run or continued session needs."""
    workflow_ids = [
        name for name in sorted(names_in(store.workbenches)) if (store.workbenches / name).is_dir()
    ]
    if not workflow_ids:
        return []
    with Database(store, durable=False) as db:
        return [path for workflow_id in workflow_ids for path in _expired_of(db, workflow_id, now)]


def _expired_of(db: Database, workflow_id: str, now: float) -> Iterator[Path]:
    entry = catalog.get(db, workflow_id)
    workflow = (entry and entry.workflow) or Workflow()
    conversation = sessions.remembered(db, workflow_id)
    continues = entry and entry.file and workflow.session is Session.CONTINUE
    needed = (
        conversation and (continues or runs.open_runs_of(db, workflow_id)) and Path(conversation.folder).name
    )
    for run_id in sorted(names_in(db.store.workbenches / workflow_id)):
        path, run = path_of(db.store, workflow_id, run_id), runs.get(db, run_id)
        if run_id == needed or (run and run.open) or not path.is_dir():
            continue
        last_used = max(path.stat().st_mtime, (run and run.ended_at) or 0)
        if now - last_used >= seconds(workflow.workbench_ttl):
            yield path
