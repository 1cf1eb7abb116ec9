"""The step that brings the brain's index in step with its notes."""

from px0.brain import index
from px0.nightly.step import Night, Outcome


def run(night: Night) -> Outcome:
    return Outcome(index.reindex(night.store, night.config))
