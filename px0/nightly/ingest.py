"""The step that drains the brain's queue."""

from px0.brain import queue
from px0.nightly.step import Night, Outcome, skipped


def run(night: Night) -> Outcome:
    detail = queue.drain(night.store, night.config)
    return Outcome(detail) if detail else skipped("the queue is empty")
