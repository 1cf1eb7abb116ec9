"""Reading and changing the store's settings."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect as types

from px0.config import Config
from px0.errors import InvalidError, NotFoundError
from px0.masking import Masker
from px0.ops.access import Access
from px0.ops.unmasking import unmask_value
from px0.phrasing import nearest
from px0.problems import ProblemsError, errors_among
from px0.workflow import secrets
from px0.workflow.schema import description_of
from px0.workflow.settings import in_force
from px0.yamlfile.convert import bare, shape_of
from px0.yamlfile.document import Document
from px0.yamlfile.keys import shape_at, typed_value
from px0.yamlfile.layers import Layers


class Setting(msgspec.Struct):
    key: str
    value: Any
    default: Any
    source: str | None
    """The file that sets it; None while it has its default."""
    description: str


class SettingChange(Setting):
    changed: list[str]
    """The files that were written; none if they said so already."""


def list_settings(access: Access) -> list[Setting]:
    """Those in force, with secrets masked: while the files are broken, the last valid ones."""
    config, _ = in_force(access.db)
    layers = Layers(access.store, access.store.config)
    masker = _masker(access, layers)
    return [
        Setting(key, masker.data(value), default, _source(layers, key), description)
        for key, value, default, description in _leaves(config, Config(), shape_of(Config), "")
    ]


def get_value(access: Access, key: str) -> Setting:
    """A section's value is the map of its keys. Raises InvalidError for a key that does not exist."""
    description, everything = description_of(shape_at(Config, key)), list_settings(access)
    for setting in everything:
        if setting.key == key:
            return setting
    if "." in key:
        hint = nearest(key, [setting.key for setting in everything if setting.key.startswith("channels.")])
        raise NotFoundError(f"{key} is not set{hint}")
    inner = {s.key.removeprefix(f"{key}."): s for s in everything if s.key.startswith(f"{key}.")}
    values, defaults = {k: s.value for k, s in inner.items()}, {k: s.default for k, s in inner.items()}
    return Setting(key, values, defaults, None, description)


def set_value(access: Access, key: str, text: str, *, local: bool = False) -> SettingChange:
    """Secrets, `host` and keys that config.local.yaml has already go there, as does any with `local`."""
    if isinstance(section := bare(shape_at(Config, key)), types.StructType | types.DictType):
        example = section.fields[0].encode_name if isinstance(section, types.StructType) else "NAME"
        raise InvalidError(f'"{key}" is a section; set one of its keys, such as {key}.{example}')

    def change(layers: Layers) -> None:
        value = unmask_value(typed_value(Config, key, text), layers.value(key), _masker(access, layers), key)
        is_secret = key.startswith("channels.") or any(
            secrets.source_secrets(f"{key.split('.')[-1]}: {text}")
        )
        layers.change({key: value}, [key] if local or is_secret or key == "host" else [])

    return _change(access, key, f"Set {key}", change)


def unset_value(access: Access, key: str, *, local: bool = False) -> SettingChange:
    """Take a key out of both files, or with `local` out of config.local.yaml alone; a misspelt one too."""

    def change(layers: Layers) -> None:
        (layers.local if local else layers).change({key: None})
        if not layers.changed:
            shape_at(Config, key)

    return _change(access, key, f"Unset {key}", change)


def _change(access: Access, key: str, message: str, change: Callable[[Layers], None]) -> SettingChange:
    from px0.history.changes import recording
    from px0.ops.saving import in_turn

    with in_turn(access.store), recording(access.store, message, ["config.yaml"]):
        layers = Layers(access.store, access.store.config)
        # Mistakes that were there before do not stand in the way, or two could never be mended one by one.
        known = {(p.key, p.message) for p in Document(Config, layers.sources).problems if p.key != key}
        change(layers)
        problems = errors_among(Document(Config, layers.sources).problems)
        if new := [problem for problem in problems if (problem.key, problem.message) not in known]:
            raise InvalidError(_masker(access, layers).text("\n".join(f"{p.key}: {p.message}" for p in new)))
        layers.save()
    setting = Setting(key, None, None, None, "")
    with suppress(InvalidError, NotFoundError):
        setting = get_value(access, key)
    return SettingChange(**msgspec.structs.asdict(setting), changed=layers.changed)


def _masker(access: Access, layers: Layers) -> Masker:
    return secrets.masker_for(
        access.store, in_force(access.db)[0], None, [layers.own.text, layers.local.text]
    )


def _source(layers: Layers, key: str) -> str | None:
    with suppress(ProblemsError):
        if layers.value(key) is not None:
            return (layers.local if layers.local.find(key) else layers.own).label
    return None


def _leaves(value: Any, default: Any, shape: types.Type, key: str) -> Iterator[tuple[str, Any, Any, str]]:
    if isinstance(section := bare(shape), types.StructType):
        for field in section.fields:
            inner = f"{key}.{field.encode_name}".lstrip(".")
            yield from _leaves(getattr(value, field.name), getattr(default, field.name), field.type, inner)
    elif isinstance(value, dict):
        yield from ((f"{key}.{name}", item, None, description_of(shape)) for name, item in value.items())
    else:
        yield key, msgspec.to_builtins(value), msgspec.to_builtins(default), description_of(shape)
