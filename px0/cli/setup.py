"""`init` and `workflows schema`."""

import json

from px0.cli import changed, output
from px0.cli.output import Json
from px0.ops.access import opened


def init(as_json: Json = False) -> None:
    """Lay out the store and wire up editors. Files of yours are never overwritten."""
    from px0.ops import setup

    with opened() as access:
        layout = setup.init(access)
    made = f"Made {', '.join(layout.created)}" if layout.created else "Nothing was missing."
    output.report(layout, f"The store is {layout.store}\n{made}", as_json)
    changed.warn(layout.warnings)


def schema(as_json: Json = False) -> None:
    """Print the JSON Schema of a workflow file."""
    from px0.workflow.schema import json_schema

    output.report(value := json_schema(), json.dumps(value, indent=2), as_json)
