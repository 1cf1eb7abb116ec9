"""What an MCP tool is: its arguments, what it may do to the world, and a call of an operation."""

from enum import Enum
from inspect import cleandoc
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta

from px0.errors import UsageError
from px0.ops.access import Access
from px0.phrasing import nearest

MAX_ITEMS = 200

WorkflowId = Annotated[
    str, Meta(min_length=1, max_length=255, description="A workflow's id: its file's name, less .yaml.")
]
Limit = Annotated[int, Meta(ge=1, le=MAX_ITEMS, description="The most to return.")]


class Effect(Enum):
    READS = "reads"
    SWITCHES = "switches"
    """Loses nothing, and doing it twice is doing it once."""
    DESTROYS = "destroys"
    EXECUTES = "executes"
    """Runs commands as the user, now or on a schedule, and those may do anything."""


class Tool(msgspec.Struct):
    """A subclass's fields are the arguments, and its docstring is what the agent reads."""

    name: ClassVar[str]
    effect: ClassVar[Effect] = Effect.READS

    def call(self, access: Access) -> object:
        """The answer, which encodes as a JSON object."""
        raise NotImplementedError

    @classmethod
    def description(cls) -> str:
        return cleandoc(cls.__doc__ or "")

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """With no references, which some clients cannot follow."""
        _, definitions = msgspec.json.schema_components([cls], ref_template="{name}")

        def inlined(node: Any) -> Any:
            if isinstance(node, list):
                return [inlined(item) for item in node]
            if not isinstance(node, dict):
                return node
            merged = definitions.get(node.get("$ref", ""), {}) | node
            return {key: inlined(value) for key, value in merged.items() if key != "$ref"}

        own = inlined(definitions[cls.__name__])
        return {"type": "object", "additionalProperties": False} | {
            key: own[key] for key in ("properties", "required")
        }

    @classmethod
    def given(cls, arguments: dict[str, Any]) -> "Tool":
        """Raises UsageError, naming the arguments that it takes."""
        known = cls.__struct_fields__
        takes = f"{cls.name} takes {', '.join(known) or 'no arguments'}"
        if unknown := [name[:100] for name in arguments if name not in known]:
            raise UsageError(f'{takes}; there is no argument "{unknown[0]}"{nearest(unknown[0], known)}')
        try:
            return msgspec.convert(arguments, cls, strict=False)
        except msgspec.ValidationError as error:
            raise UsageError(f"{takes}; {error}") from None
