"""Writes the reference tables in docs/ from the model and the command line. Run by `make generated`."""

import re
from pathlib import Path

import msgspec
import typer
from msgspec import inspect as types

from px0.cli.commands import COMMANDS
from px0.cli.main import build
from px0.config import Config
from px0.workflow.model import Workflow
from px0.yamlfile.convert import bare, choices, shape_of, wanted

DOCS = Path(__file__).parents[2] / "docs"


def _table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _sections_of(shape):
    for option in map(bare, choices(shape)):
        if isinstance(option, types.ListType):
            yield from _sections_of(option.item_type)
        elif isinstance(option, types.StructType):
            yield option


def _default(field):
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    plain = msgspec.to_builtins(value)
    if plain in (None, [], {}):
        return ""
    shown = ", ".join(plain) if isinstance(plain, list) else str(plain).lower()
    return f"`{plain if isinstance(plain, str) else shown}`"


def _keys(section, prefix, described):
    for field in section.fields:
        key, meaning = prefix + field.encode_name, getattr(field.type, "extra_json_schema", None) or {}
        inner = next(_sections_of(field.type), None)
        again = f" The keys of `{described[inner.cls]}`." if inner and inner.cls in described else ""
        if meaning:
            yield f"`{key}`", wanted(field.type), _default(field), meaning["description"] + again
        if inner and not again:
            described[inner.cls] = key
            yield from _keys(inner, f"{key}.", described)


def keys_table(model):
    return _table(["Key", "Takes", "Default", "Meaning"], _keys(shape_of(model), "", {}))


def commands_table():
    root, rows = typer.main.get_command(build()), []
    for name in COMMANDS:
        command = root
        for word in name.split():
            command = command.commands[word]
        usage, options = [name], []
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                shown = re.sub(r"[][.]", "", parameter.metavar or parameter.name).upper()
                shown += "..." if parameter.nargs == -1 else ""
                usage.append(shown if parameter.required else f"[{shown}]")
            elif parameter.opts != ["--json"] and not parameter.hidden:
                options.append(
                    f"`{(parameter.secondary_opts if parameter.default is True else parameter.opts)[0]}`"
                )
        rows.append(
            [f"`{' '.join(usage)}`", " ".join(command.help.split("\n\n")[0].split()), " ".join(options)]
        )
    return _table(["Command", "Does", "Options"], rows)


def pages():
    """Each page as it should be."""
    tables = {
        "workflows.md": keys_table(Workflow),
        "settings.md": keys_table(Config),
        "commands.md": commands_table(),
    }
    for name, table in tables.items():
        before, after = re.split(
            r"(?s)(?<=<!-- generated -->\n).*(?=<!-- end -->)", (DOCS / name).read_text()
        )
        yield DOCS / name, f"{before}{table}\n{after}"


if __name__ == "__main__":
    for path, text in list(pages()):
        path.write_text(text)
