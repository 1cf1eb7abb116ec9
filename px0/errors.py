"""Mistakes that px0 reports in a sentence, each with its exit code."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    NOT_FOUND = 3
    INVALID = 4
    REFUSED = 5
    UNAVAILABLE = 6
    NOT_RUN = 75


class Px0Error(Exception):
    """Its text names the operation, the cause and the remedy, and is shown without a traceback."""

    exit_code = Exit.FAILED


class UsageError(Px0Error):
    exit_code = Exit.USAGE


class NotFoundError(Px0Error):
    exit_code = Exit.NOT_FOUND


class InvalidError(Px0Error):
    exit_code = Exit.INVALID


class RefusedError(Px0Error):
    exit_code = Exit.REFUSED


class ConflictError(RefusedError):
    """The file exists already, or has changed since the caller read it."""


class UnavailableError(Px0Error):
    """The service manager does not answer."""

    exit_code = Exit.UNAVAILABLE


def check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise UsageError(f"{name} is {value}; it goes from {least} to {most:,}")
