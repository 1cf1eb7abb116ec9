"""A crontab's text, read as cron reads it. Pure."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from px0.errors import InvalidError, RefusedError

MAX_BYTES = 256 * 1024
MAX_JOBS = 2000
MAX_VARIABLES = 100
MAX_VARIABLES_SIZE = 16 * 1024

_VARIABLE = re.compile(r"""(["']?)([^\W\d][\w.-]*)\1\s*=\s*(.*)""", re.DOTALL)
_LEGEND = re.compile(r"(?i)[\W_]*$|m(in\w*)?\W+h(our)?\W|\.-+ |\|")
_COMMENTED_OUT = re.compile(r"([*\d][\w*/,-]*\s+){3}\S+\s+\S|@[a-z]+\s+\S|\w+\s*=|px0 runs this as ")
_OWN_LINE = re.compile(r"\* \* \* \* \* test -e .* -m px0 daemon tick ")
_OWN_MARK = re.compile(r"(BEGIN|END) px0")


class Job(NamedTuple):
    line: int
    when: str
    """Five fields, or a nickname such as `@reboot`."""
    user: str | None
    command: str
    stdin: str | None
    variables: Mapping[str, str]
    comment: str | None
    fingerprint: str
    """The same for this line in any later reading, wherever it has moved to."""


class Mistake(NamedTuple):
    line: int
    cause: str


class Crontab:
    def __init__(self, content: bytes, label: str, *, system: bool = False) -> None:
        """In a `system` crontab, a user's name stands before each command."""
        if len(content) > MAX_BYTES:
            raise RefusedError(f"{label} is larger than the limit of {MAX_BYTES // 1024} KiB; split it")
        self.content, self.system = content, system
        self._encoding = json.detect_encoding(content)
        try:
            text = content.decode(self._encoding, "surrogateescape")
        except UnicodeError:
            raise InvalidError(f"{label} is not text; save it as UTF-8") from None
        self._lines = re.split("(?<=\n)" if "\n" in text else "(?<=\r)", text)
        self.jobs: list[Job] = []
        self.mistakes: list[Mistake] = []
        self._variables: dict[str, str] = {}
        self._seen: Counter[str] = Counter()
        comment: list[str] = []
        for number, line in enumerate(map(str.strip, self._lines), 1):
            if line.startswith("#"):
                words = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", line).strip("#-=* ")
                is_prose = not (_LEGEND.match(words) or _COMMENTED_OUT.match(line.lstrip("# \t")))
                comment = [*comment[-9:], words] if is_prose and not _OWN_MARK.match(words) else []
                continue
            try:
                self._read(number, line, " ".join(" ".join(comment).split()) or None)
            except ValueError as error:
                self.mistakes.append(Mistake(number, str(error)))
            comment = []
            self._check_limits(label)

    def _read(self, number: int, line: str, comment: str | None) -> None:
        if not line or _OWN_LINE.match(line):
            return
        if re.search("[\x00\ud800-\udfff]", line):
            raise ValueError("it is not UTF-8 text; save the file as UTF-8")
        if line.startswith("\x1b"):
            raise ValueError("it starts with a terminal's colour codes; save it as plain text")
        if variable := _VARIABLE.fullmatch(line):
            # A new map, as each job keeps the variables that stood above it.
            self._variables = self._variables | {variable[2]: _unquoted(variable[3])}
            return
        if re.match(r"export\s", line):
            raise ValueError('cron has no "export"; write NAME=value')
        if not re.match(r"-?[*\d@]", line):
            raise ValueError("it is no job, variable or comment; a comment starts with #")
        count = (1 if line.startswith("@") else 5) + self.system
        *fields, rest = line.split(maxsplit=count)
        command, stdin = _split_at_percent(rest)
        if len(fields) < count or not command:
            user = ", a user" if self.system else ""
            raise ValueError(f"a job is five time fields (minute hour day month weekday){user} and a command")
        identity = " ".join([*fields, rest])
        self._seen[identity] += 1
        fingerprint = hashlib.sha256(f"{self._seen[identity]} {identity}".encode()).hexdigest()[:12]
        user_name = fields.pop() if self.system else None
        self.jobs.append(
            Job(number, " ".join(fields), user_name, command, stdin, self._variables, comment, fingerprint)
        )

    def _check_limits(self, label: str) -> None:
        if len(self.jobs) + len(self.mistakes) > MAX_JOBS:
            raise RefusedError(f"{label} has more than the limit of {MAX_JOBS:,} jobs; split it")
        size = sum(len(name) + len(value) for name, value in self._variables.items())
        if len(self._variables) > MAX_VARIABLES or size > MAX_VARIABLES_SIZE:
            raise RefusedError(
                f"{label} sets more than the limit of {MAX_VARIABLES} variables, or of "
                f"{MAX_VARIABLES_SIZE // 1024} KiB in them; move some into a file that the jobs read"
            )

    def without(self, workflows: Mapping[str, str]) -> bytes:
        """With each job commented out whose fingerprint names a workflow; all other lines as they were."""
        lines = list(self._lines)
        for job in self.jobs:
            if workflow := workflows.get(job.fingerprint):
                lines[job.line - 1] = f"# px0 runs this as {workflow}: {lines[job.line - 1]}"
        changed = lines != self._lines
        return "".join(lines).encode(self._encoding, "surrogateescape") if changed else self.content


def _unquoted(value: str) -> str:
    """Cron takes off one pair of quotes, and expands nothing."""
    if not value.startswith(("'", '"')):
        return value
    if len(value) < 2 or value[-1] != value[0]:
        raise ValueError(
            f"its value opens with {value[0]} and does not end with it; put comments on their own line"
        )
    return value[1:-1]


def _split_at_percent(text: str) -> tuple[str, str | None]:
    """The command ends at the first `%` with no backslash. The rest is its input, with `%` for a line break."""
    end = next((found.start() for found in re.finditer(r"\\.|%", text) if found[0] == "%"), len(text))
    command = re.sub(r"\\([\\%])", r"\1", text[:end]).strip()
    stdin = re.sub(r"\\%|%", lambda found: "\n" if found[0] == "%" else "%", text[end + 1 :])
    return command, stdin.removesuffix("\n") + "\n" if stdin else None
