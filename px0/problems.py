"""What is wrong with a file, and where."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from px0.errors import InvalidError


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


Finding = tuple[str, str, Severity]
"""A problem whose line is not looked up yet: a dotted key, what is wrong with it, and how badly."""


class Problem(msgspec.Struct, frozen=True):
    file: str
    line: int
    key: str
    message: str
    severity: Severity = Severity.ERROR

    def __str__(self) -> str:
        warning = "warning" if self.severity is Severity.WARNING else ""
        return ": ".join(filter(None, (f"{self.file}:{self.line}", warning, self.key, self.message)))


def errors_among(problems: Sequence[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity is Severity.ERROR]


class ProblemsError(InvalidError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)
