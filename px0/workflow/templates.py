"""Checking a template before it is ever rendered."""

from collections.abc import Collection

from px0.errors import nearest

NAMES = ("workflow", "run_id", "date", "due_at", "late", "items", "carry", "env")
RESULT_NAMES = ("output", "summary", "status")
"""Only hooks and `after` workflows have a run before them to speak of."""


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def mistake_in(text: str, names: Collection[str]) -> str | None:
    if not is_template(text):
        return None
    from jinja2 import TemplateSyntaxError, meta
    from jinja2.sandbox import SandboxedEnvironment

    # The optimiser would evaluate constants such as 9**9**9 here, in the loop.
    environment = SandboxedEnvironment(optimized=False)
    try:
        unknown = sorted(meta.find_undeclared_variables(environment.parse(text)) - set(names))
    except TemplateSyntaxError as error:
        return f"is not a valid template: {error.message} (its line {error.lineno})"
    except (RecursionError, ValueError):
        return "is too complicated a template; simplify it"
    if not unknown:
        return None
    if unknown[0] in RESULT_NAMES:
        return f'uses "{unknown[0]}", which only hooks and `after` workflows have'
    remedy = nearest(unknown[0], list(names)) or f"; the names here are {', '.join(names)}"
    return f'uses the unknown name "{unknown[0]}"{remedy}'
