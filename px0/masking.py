"""Keeping secrets out of what px0 prints, logs and serves."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

MASK = "********"
SHORTEST = 8
_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|cookie|authoriz|credential|key(s|$|[^a-z])|(_|ssh)pass$|_pwd$|_pat$"
)
_POINTER_NAME = re.compile(r"[_-](file|path|dir|sock|command|control)$|(orig|original|prev|start)_pwd$")


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    lowered = name.lower()
    return bool(_SECRET_NAME.search(lowered)) and not _POINTER_NAME.search(lowered)


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """The values of variables or headers named like a secret; of `Bearer x`, also the x."""
    values = [value for name, value in variables.items() if is_secret_name(name)]
    return values + [found[1] for value in values if (found := re.fullmatch(r"\w+ (\S+)", value))]


def argument_secrets(argv: Sequence[str]) -> list[str]:
    """The values of `--api-key X`, `--token=X` and `API_KEY=X`."""
    pairs = [(option, value) for option, value in pairwise(argv) if option.startswith("--")]
    pairs += [(name, value) for name, _, value in (argument.partition("=") for argument in argv)]
    return [secret for name, value in pairs if "=" not in name for secret in secret_values({name: value})]


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        # Line by line, so that a key of many lines stays hidden when it is indented or cut.
        lines = {line.strip() for secret in secrets for line in secret.splitlines()}
        self.secrets = sorted((line for line in lines if len(line) >= SHORTEST), key=len, reverse=True)
        self._encoded = [secret.encode(errors="surrogateescape") for secret in self.secrets]

    def in_every_spelling(self) -> "Masker":
        """Servers and libraries quote a secret as it travelled: percent-encoded, or escaped for JSON."""
        import json
        from urllib.parse import quote, quote_plus

        spellings = []
        for secret in self.secrets:
            raw, escaped = secret.encode(errors="replace"), json.dumps(secret)[1:-1]
            spellings += [secret, quote(raw), quote(raw, safe=""), quote_plus(raw), repr(secret)[1:-1]]
            spellings += [escaped, escaped.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1]]
        return Masker(spellings)

    def text(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, MASK)
        return text

    def data(self, value: Any) -> Any:
        """JSON-like data with every string masked."""
        if isinstance(value, dict):
            return {name: self.data(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def content(self, content: bytes) -> bytes:
        for secret in self._encoded:
            content = content.replace(secret, MASK.encode())
        return content

    def split(self, content: bytes) -> tuple[bytes, bytes]:
        """For a stream: what is safe to pass on now, and an end that may be the start of a secret."""
        content = self.content(content)
        safe = len(content)
        for secret in self._encoded:
            start = content.find(secret[:1], max(0, len(content) - len(secret) + 1))
            while start >= 0 and not secret.startswith(content[start:]):
                start = content.find(secret[:1], start + 1)
            safe = min(safe, start) if start >= 0 else safe
        return content[:safe], content[safe:]
