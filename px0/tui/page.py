"""What the pages share: they keep themselves current, and the same keys act on whatever is selected."""

import asyncio
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, Static

from px0.errors import Px0Error
from px0.ops import controls, running
from px0.ops.runs import RunRow
from px0.ops.saving import Saved
from px0.ops.workflows import WorkflowState
from px0.state.runs import Status
from px0.store import Store
from px0.tui.calls import call
from px0.tui.dialogs import Confirm
from px0.tui.text import plain, relative_time, tamed

_SHARE_OF_A_CORE = 0.03
_LONGEST_REST = 15.0


class Selection(NamedTuple):
    workflow: str | None = None
    state: WorkflowState | None = None
    """Known where the selection is the workflow itself, and not one of its runs."""
    run: str | None = None
    """A run's id, or a workflow's for its latest."""
    is_cancellable: bool = False


class OpenRun(Message):
    def __init__(self, reference: str, *, for_log: bool = False) -> None:
        super().__init__()
        self.reference, self.for_log = reference, for_log


class OpenWorkflow(Message):
    def __init__(self, workflow_id: str) -> None:
        super().__init__()
        self.workflow_id = workflow_id


class Page(Screen[None]):
    INTERVAL: ClassVar[float] = 1.0
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run", "Run"),
        Binding("p", "pause", "Pause"),
        Binding("p", "resume", "Resume"),
        Binding("l", "log", "Log", show=False),
        Binding("w", "why", "Why"),
        Binding("c", "cancel", "Cancel"),
        Binding("d", "delete", "Delete"),
    ]

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._is_stale = asyncio.Event()
        self._offered = Selection()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    async def load(self) -> None:
        """Ask the operations, and show what they say."""
        raise NotImplementedError

    @property
    def selection(self) -> Selection:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from self.body()
        yield Static(id="trouble")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        self._is_stale.set()

    async def _keep_current(self) -> None:
        trouble = self.query_one("#trouble", Static)
        costs = deque([0.0], maxlen=2)
        while True:
            self._is_stale.clear()
            began = time.process_time()
            if self.is_current:
                try:
                    await self.load()
                    trouble.display = False
                except Px0Error as error:
                    trouble.update(plain(str(error)))
                    trouble.display = True
                self.offer_keys()
            costs.append(time.process_time() - began)
            # A large store is asked less often; one slow look, such as the first, does not count.
            rest = max(self.INTERVAL, min(_LONGEST_REST, min(costs) / _SHARE_OF_A_CORE))
            with suppress(TimeoutError):
                async with asyncio.timeout(rest):
                    await self._is_stale.wait()

    def offer_keys(self) -> None:
        if self._offered != self.selection:
            self._offered = self.selection
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        chosen = self.selection
        is_there = chosen.state not in (None, WorkflowState.ARCHIVED)
        return {
            "run": chosen.workflow is not None and chosen.state is not WorkflowState.ARCHIVED,
            "pause": is_there and chosen.state is not WorkflowState.PAUSED,
            "resume": chosen.state is WorkflowState.PAUSED,
            "delete": is_there,
            "log": chosen.run is not None,
            "why": chosen.run is not None,
            "cancel": chosen.is_cancellable,
        }.get(action, True)

    def perform(self, deed: Coroutine[None, None, None]) -> None:
        """The app owns it, so that leaving the page does not abandon it."""

        async def reported() -> None:
            try:
                await deed
            except Px0Error as error:
                app.notify(tamed(str(error)), severity="error", timeout=10, markup=False)
            self.reload()

        app = self.app
        app.run_worker(reported())

    def tell(self, news: str, warnings: list[str]) -> None:
        self.app.notify(
            tamed("\n".join([news, *warnings])),
            severity="warning" if warnings else "information",
            timeout=10 if warnings else 3,
            markup=False,
        )

    def tell_saved(self, verb: str, saved: Saved) -> None:
        coming = f"; it fires {relative_time(saved.next_fires[0])}" if saved.next_fires else ""
        self.tell(f"{verb} {saved.id}{coming}.", saved.warnings)

    def action_run(self) -> None:
        if workflow_id := self.selection.workflow:
            self.perform(self._start(workflow_id))

    async def _start(self, workflow_id: str) -> None:
        await self.see_through(await call(self.store, lambda access: running.start(access, workflow_id)))

    async def see_through(self, run: RunRow) -> None:
        """Show a new run. With no daemon, only waiting for a held one lets it start."""
        run_id = run.id
        self.app.post_message(OpenRun(run_id))
        while run.status is Status.PENDING:
            run = await call(self.store, lambda access: running.wait(access, run_id, timeout=0.5))

    def action_pause(self) -> None:
        if workflow_id := self.selection.workflow:
            self.perform(self._switch(workflow_id, enabled=False))

    def action_resume(self) -> None:
        if workflow_id := self.selection.workflow:
            self.perform(self._switch(workflow_id, enabled=True))

    async def _switch(self, workflow_id: str, *, enabled: bool) -> None:
        verb, operation = ("Resumed", controls.resume) if enabled else ("Paused", controls.pause)
        self.tell_saved(verb, await call(self.store, lambda access: operation(access, workflow_id)))

    def action_log(self) -> None:
        if reference := self.selection.run:
            self.post_message(OpenRun(reference, for_log=True))

    def action_why(self) -> None:
        if reference := self.selection.run:
            self.post_message(OpenRun(reference))

    def action_cancel(self) -> None:
        workflow_id, _, reference, _ = self.selection
        if workflow_id and reference:
            self.perform(self._cancel(workflow_id, reference))

    async def _cancel(self, workflow_id: str, reference: str) -> None:
        which = "the run" if reference == workflow_id else f"run {reference}"
        question = Confirm(f"Cancel {which} of {workflow_id}?", "All its processes are ended.", "Cancel it")
        if await self.app.push_screen_wait(question):
            run = await call(self.store, lambda access: running.cancel(access, reference))
            self.tell(f"Run {run.id} of {run.workflow}: {run.status}.", [])

    def action_delete(self) -> None:
        if workflow_id := self.selection.workflow:
            self.perform(self._delete(workflow_id))

    async def _delete(self, workflow_id: str) -> None:
        question = Confirm(
            f"Delete {workflow_id}?", "It no longer fires. The record of its runs stays.", "Delete"
        )
        if await self.app.push_screen_wait(question):
            removed = await call(self.store, lambda access: controls.remove(access, workflow_id))
            self.tell(f"Deleted {workflow_id}. Its files are kept in {removed.kept_in}", removed.warnings)
            self.deleted()

    def deleted(self) -> None:
        """The selected workflow is gone."""
