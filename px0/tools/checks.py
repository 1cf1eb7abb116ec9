"""What validation can tell of a workflow's sources by looking at the store."""

from collections.abc import Iterator

from px0.config import Config
from px0.problems import Severity
from px0.store import Store
from px0.workflow.model import Workflow


def findings(store: Store, config: Config, workflow: Workflow) -> Iterator[tuple[str, str, Severity]]:
    yield from ()
