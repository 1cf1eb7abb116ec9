"""The settings in force: a typo in the config must neither stop fires nor put the defaults back."""

import msgspec

from px0 import __version__, config
from px0.config import Config
from px0.problems import Problem, ProblemsError
from px0.state.database import Database


def in_force(db: Database, *, keep: bool = False) -> tuple[Config, list[Problem]]:
    """The config, or while it is broken the last valid one that was kept, with the problems.

    Each tick keeps it, which also spares every command the YAML parser until the files change.
    """
    problems = []
    try:
        sources = config.sources_of(db.store)
        read_from = repr([__version__, sources])
        if read_from != db.get("config_read_from"):
            settings = config.parse(sources)
            if keep:
                with db.transaction():
                    db.put("config", msgspec.to_builtins(settings))
                    db.put("config_read_from", read_from)
            return settings, []
    except ProblemsError as error:
        problems = error.problems
    return msgspec.convert(db.get("config", {}), Config), problems
