"""The settings in force: a typo in the config must neither stop fires nor put the defaults back."""

import msgspec

from px0.config import Config, load_config
from px0.problems import Problem, ProblemsError
from px0.state.database import Database


def in_force(db: Database) -> tuple[Config, list[Problem]]:
    """The config, or while it is broken the last valid one that a tick saw, with the problems."""
    try:
        return load_config(db.store), []
    except ProblemsError as error:
        return msgspec.convert(db.get("config", {}), Config), error.problems


def keep_as_last_valid(db: Database, config: Config) -> None:
    if db.get("config", {}) != (plain := msgspec.to_builtins(config)):
        db.put("config", plain)
