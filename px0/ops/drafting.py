"""Having an agent draft a workflow from a sentence. Nothing here saves it."""

import re
import time
from datetime import datetime

import msgspec
from msgspec import inspect as types

from px0.errors import InvalidError, UsageError
from px0.ops import asking, authoring, editing
from px0.ops.access import Access
from px0.ops.editing import Preview
from px0.problems import errors_among
from px0.workflow import templates
from px0.workflow.model import Workflow
from px0.workflow.schema import description_of
from px0.yamlfile.convert import bare, choices, shape_of, wanted

MAX_ROUNDS = 3
_REQUEST = """\
Write one workflow file for px0, a scheduler for one machine. Run nothing, and change no file.
Answer with the YAML alone, in one fenced block. Make its first line `# id: NAME`, with a short name in
lower case and hyphens.

A workflow has exactly one action: run, handler, prompt, prompt_file, webhook, notify or heartbeat.
Give it a description. Use only the keys that the request needs. Put cron expressions and templates in quotes.
Templates are Jinja over {names}. Never make up a secret or a URL; secrets come from `env_file`.
It is now {now} in {zone}. The channels are: {channels}.

The keys:
{keys}

The request:
{sentence}
"""
_CORRECTION = """
Your last answer was:
```yaml
{text}```
px0 refused it. Mend these problems, and answer with the whole file again:
{problems}
"""


class Draft(msgspec.Struct):
    id: str
    text: str
    preview: Preview
    rounds: int


def draft(access: Access, sentence: str, *, name: str | None = None, agent: str | None = None) -> Draft:
    """A valid draft, to pass to `authoring.create` once it is approved. Raises InvalidError if none comes."""
    if not sentence.strip():
        raise UsageError(
            'say what the workflow should do, like "every Friday at 4pm, list my open pull requests"'
        )
    if name is not None:
        authoring.new_layers(access.store, name)
    request = _REQUEST.format(
        names=", ".join(templates.NAMES),
        now=f"{datetime.fromtimestamp(time.time(), access.zone):%A %Y-%m-%d %H:%M}",
        zone=access.zone.key,
        channels=", ".join(["desktop", *access.config.channels]),
        keys="\n".join(_reference(shape_of(Workflow), "")),
        sentence=sentence,
    )
    correction = ""
    for rounds in range(1, MAX_ROUNDS + 1):
        suggested, text = _read_answer(asking.ask(access, request + correction, agent))
        workflow_id = name or authoring.free_name(access.store, suggested or sentence)
        preview = editing.preview(access, workflow_id, text)
        if preview.valid:
            return Draft(workflow_id, text, preview, rounds)
        problems = "\n".join(map(str, errors_among(preview.problems)))
        correction = _CORRECTION.format(text=text, problems=problems)
    raise InvalidError(f"the agent wrote no valid workflow in {MAX_ROUNDS} tries; its last had:\n{problems}")


def _read_answer(answer: str) -> tuple[str, str]:
    """The id that the agent suggests, and the YAML."""
    fenced = re.search(r"(?ms)^(`{3,})(?:ya?ml)?[ \t]*\r?\n(.*?)^\1", answer)
    text = (fenced[2] if fenced else answer).strip() + "\n"
    named = re.match(r"# *id: *(.*)\n", text)
    return (named[1], text[named.end() :]) if named else ("", text)


def _reference(shape: types.Type, indent: str) -> list[str]:
    """A line a key, with those of a section, or of a list's items, indented under it."""
    lines = []
    for option in map(bare, choices(shape)):
        if isinstance(option, types.ListType):
            lines += _reference(option.item_type, indent)
        for field in option.fields if isinstance(option, types.StructType) else ():
            lines.append(f"{indent}{field.encode_name} ({wanted(field.type)}): {description_of(field.type)}")
            lines += _reference(field.type, indent + "  ")
    return lines
