"""The command of a run whose action is px0's own. Its supervisor times, retries and logs it."""

import sys
from importlib import import_module

from px0.actions.context import RunContext
from px0.actions.failure import report_of
from px0.errors import Exit, Px0Error
from px0.state.database import Database
from px0.store import Store
from px0.workflow.model import Action

MODULES = {
    Action.PROMPT: "px0.actions.prompt",
    Action.PROMPT_FILE: "px0.actions.prompt",
    Action.WEBHOOK: "px0.actions.webhook",
    Action.NOTIFY: "px0.actions.notify",
    Action.HEARTBEAT: "px0.actions.heartbeat",
}
"""Each has `perform(context)`, which returns an exit code, and `preview(context)`."""


def main() -> int:
    store, (run_id,) = Store.from_argv()
    with Database(store, durable=False) as db:
        context = RunContext.of_open_run(db, run_id)
        try:
            exit_code: int = import_module(MODULES[context.workflow.action]).perform(context)
        except Px0Error as error:
            report = report_of(error, context.masker)
            context.report(**report)
            print(report["error"], file=sys.stderr)
            return Exit.FAILED
    return exit_code


if __name__ == "__main__":
    sys.exit(main())
