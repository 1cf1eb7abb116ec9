"""The `create` hook: new files from templates. A file that is there is left alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from px0.actions.failure import ActionError
from px0.files import write_atomically
from px0.problems import errors_among
from px0.store import Store
from px0.workflow import folder, loading
from px0.workflow.model import Create

if TYPE_CHECKING:
    from px0.actions.context import RunContext

MAX_TEMPLATE = 256 << 10


def read_template(store: Store, wanted: Create) -> str:
    path = store.resolve(wanted.template)
    try:
        if not path.is_file():
            raise ActionError(f"there is no file {wanted.template}; paths start at the store")
        if path.stat().st_size > MAX_TEMPLATE:
            raise ActionError(f"{wanted.template} is larger than the limit of {MAX_TEMPLATE >> 10} KiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ActionError(f"{wanted.template} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise ActionError(f"{wanted.template} is not UTF-8; save it as UTF-8") from None


def make_all(context: "RunContext") -> Iterator[str]:
    """Yields what became of each file. One that fails does not stop the rest."""
    errors = []
    for wanted in context.workflow.on_success.create:
        try:
            yield _make(context, wanted)
        except ActionError as error:
            errors.append(error)
    if errors:
        raise ActionError("; ".join(map(str, errors)), permanent=all(error.permanent for error in errors))


def _make(context: "RunContext", wanted: Create) -> str:
    store = context.store
    path = context.render_path(wanted.path, store.home)
    label, is_workflow = store.label(path), path.parent == store.workflows and path.suffix in folder.SUFFIXES
    try:
        if path.is_symlink() or path.exists():
            raise FileExistsError
        content = _content(context, wanted, path, is_workflow).encode(errors="replace")
        if is_workflow:
            _add_workflow(context, wanted, path, content)
        else:
            write_atomically(path, content, overwrite=False)
    except FileExistsError:
        return f"{label} exists, and was left alone"
    except OSError as error:
        raise ActionError(f"cannot create {label}: {error.strerror}") from None
    return f"created {label}"


def _content(context: "RunContext", wanted: Create, path: Path, is_workflow: bool) -> str:
    from px0.actions.templates import placing, placing_yaml

    pieces = context.pieces(read_template(context.store, wanted), **context.render_data(wanted.args))
    suffix = path.suffix.lower()
    if suffix in folder.SUFFIXES:
        return placing_yaml.in_yaml(pieces, is_workflow=is_workflow)
    if suffix in (".html", ".xml"):
        return placing.in_markup(pieces)
    return placing.in_json(pieces) if suffix == ".json" else placing.in_text(pieces)


def _add_workflow(context: "RunContext", wanted: Create, path: Path, content: bytes) -> None:
    from px0.history.changes import recording

    store, label = context.store, context.store.label(path)
    if folder.is_override(path.name):
        if ".local." not in wanted.path:
            raise ActionError(f"{label} would override another workflow, and was not created", permanent=True)
    elif any(path.with_suffix(suffix).exists() for suffix in folder.SUFFIXES):
        raise FileExistsError
    elif errors := errors_among(loading.parse([(label, content)]).problems):
        raise ActionError(f"{wanted.template} gives an invalid workflow: {errors[0]}", permanent=True)
    with recording(store, f"{context.plan['workflow']} created {label}"):
        write_atomically(path, content, overwrite=False)
