"""The JSON Schema for editors, from the model.

px0 reads a value by the type that its key wants, while a schema's checker sees YAML's guess. So where px0
wants text, the schema also takes the numbers and booleans that such text is guessed to be. No key is
required and any may be null, as the same schema serves `.local` files.
"""

from typing import Any

from msgspec import inspect as types

from px0.workflow.model import Workflow
from px0.yamlfile.convert import bare, choices, extras, shape_of

WORKFLOW_SCHEMA = ".schemas/workflow.json"
CONFIG_SCHEMA = ".schemas/config.json"
GENERATED = "Made by px0, and renewed by `px0 init`."

Schema = dict[str, Any]

_NULL = {"type": "null"}
_TRUTH_WORDS = "^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE)$"


def json_schema(model: type = Workflow) -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": GENERATED,
        "title": f"px0 {model.__name__.lower()}",
        **_one_shape(shape_of(model))[0],
        "type": ["object", "null"],
    }


def _any_of(shape: types.Type, *more: Schema) -> Schema:
    options = [*(schema for option in choices(shape) for schema in _one_shape(option)), *more]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _one_shape(shape: types.Type) -> list[Schema]:
    match bare(shape):
        case types.StructType(fields=fields):
            properties = {field.encode_name: _property(field) for field in fields}
            return [{"type": "object", "properties": properties, "additionalProperties": False}]
        case types.DictType(value_type=values):
            return [{"type": "object", "additionalProperties": _any_of(values, _NULL)}]
        case types.ListType(item_type=items, min_length=least):
            return [{"type": "array", "items": _any_of(items), "minItems": least or 0}]
        case types.EnumType(cls=members):
            return [{"enum": [member.value for member in members]}]
        case types.BoolType():
            return [{"type": "boolean"}, {"type": "string", "pattern": _TRUTH_WORDS}]
        case types.IntType(ge=least):
            return [{"type": "integer", "minimum": least or 0}, {"type": "string", "pattern": "^[0-9]+$"}]
        case types.AnyType():
            return [{}]
    match extras(shape).get("kind", "text"):
        case "text" | "name" | "path":
            return [{"type": ["string", "number", "boolean"]}]
        case "duration":
            return [{"type": "string", "examples": ["90s", "5m", "1h30m", "2d"]}, {"const": 0}]
        case "date":
            return [{"type": ["string", "integer"]}]
    return [{"type": "string"}]


def _property(field: types.Field) -> Schema:
    schema = _any_of(field.type, _NULL)
    if description := description_of(field.type):
        schema["description"] = description
    if isinstance(field.default, str | int):
        schema["default"] = field.default
    return schema


def description_of(shape: types.Type) -> str:
    return str((getattr(shape, "extra_json_schema", None) or {}).get("description", ""))
