"""What validation can tell of a workflow's sources by looking at the store."""

import os
from collections.abc import Iterator

from px0.config import Config
from px0.errors import Px0Error
from px0.phrasing import literal_variable
from px0.problems import Finding, Severity
from px0.store import Store
from px0.workflow.model import Workflow
from px0.yamlfile.kinds import listed


def findings(store: Store, config: Config, workflow: Workflow) -> Iterator[Finding]:
    watch, files = workflow.trigger.watch, workflow.trigger.files
    if watch and watch.tool:
        from px0.tools import registry

        try:
            tool = registry.find_read_only(store, watch.tool)
        except Px0Error as error:
            yield "trigger.watch.tool", "; ".join(str(error).splitlines()), Severity.ERROR
        else:
            if isinstance(tool, registry.BuiltIn):
                for problem in registry.read_args(tool, watch.args)[1]:
                    yield f"trigger.watch.args.{problem.key}".rstrip("."), problem.message, Severity.ERROR
    if files:
        from px0.tools.globs import Glob

        for text in listed(files.paths):
            glob = Glob.read(text, store.home)
            if glob.is_within(store.state):
                yield (
                    "trigger.files.paths",
                    f"{text} is in px0's state, which is never watched",
                    Severity.ERROR,
                )
            elif not os.path.isdir(glob.root):
                message = f"the folder {glob.root} does not exist{literal_variable(text) or ' yet'}"
                yield "trigger.files.paths", message, Severity.WARNING
