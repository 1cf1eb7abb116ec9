"""Headers that users write, whose secrets can stay in the environment."""

import os
import re
from collections.abc import Mapping

from px0.errors import InvalidError


def expanded(headers: Mapping[str, str]) -> dict[str, str]:
    """With each `${NAME}` replaced by that variable."""

    def variable(found: re.Match[str]) -> str:
        if not os.environ.get(found[1]):
            raise InvalidError(f"a header needs the variable {found[1]}; set it in env or env_file")
        return os.environ[found[1]]

    values = {name: re.sub(r"\$\{(\w+)\}", variable, value).strip() for name, value in headers.items()}
    for name, value in values.items():
        # Left to the HTTP library, the refusal would quote the value.
        if not (name + value).isascii() or not (name + value).isprintable():
            raise InvalidError(f'the header "{name}" holds a line break, or a character that is not ASCII')
    return values
