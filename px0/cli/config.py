"""The `config` commands."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from px0.cli import changed, output
from px0.cli.output import Json
from px0.ops.access import Access, opened

if TYPE_CHECKING:
    from px0.ops.settings import SettingChange

Key = Annotated[str, typer.Argument(metavar="KEY", help="A dotted key, such as logs.retention_days.")]
Local = Annotated[bool, typer.Option("--local", help="On this machine only, in config.local.yaml.")]


def list_settings(as_json: Json = False) -> None:
    """List every setting and the file that sets it, with secrets masked."""
    from px0.ops import settings

    with opened() as access:
        rows = settings.list_settings(access)
        _warn_if_broken(access)
    if as_json:
        output.print_json(rows)
    else:
        output.table(("KEY", "FROM", "VALUE"), ((r.key, r.source or "default", _text(r.value)) for r in rows))


def get(key: Key, as_json: Json = False) -> None:
    """Print one setting, with secrets masked."""
    from px0.ops import settings

    with opened() as access:
        setting = settings.get_value(access, key)
        _warn_if_broken(access)
    output.report(setting, _text(setting.value), as_json)


def set_setting(
    key: Key,
    value: Annotated[str, typer.Argument(help="A list is [a, b].")],
    local: Local = False,
    as_json: Json = False,
) -> None:
    """Change a setting. Secrets go to config.local.yaml."""
    from px0.ops import settings

    with opened() as access:
        _announce(access, settings.set_value(access, key, value, local=local), as_json)


def unset(key: Key, local: Local = False, as_json: Json = False) -> None:
    """Give a setting its default again."""
    from px0.ops import settings

    with opened() as access:
        _announce(access, settings.unset_value(access, key, local=local), as_json)


def _announce(access: Access, change: "SettingChange", as_json: bool) -> None:
    files = f"changed {' and '.join(change.changed)}" if change.changed else "no change"
    output.report(change, f"{change.key} is {_text(change.value) or 'not set'} ({files})", as_json)
    _warn_if_broken(access)


def _warn_if_broken(access: Access) -> None:
    changed.warn(f"{problem} (the last valid settings stay in force)" for problem in access.config_problems)


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
