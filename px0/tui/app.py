"""The application: a stack of pages on one store."""

from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widgets import HelpPanel

from px0 import process
from px0.store import Store
from px0.tui.home import Home
from px0.tui.page import OpenRun, OpenWorkflow, Page
from px0.tui.run import RunPage
from px0.tui.workflow import WorkflowPage


class Px0App(App[None]):
    TITLE = "px0"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "keys", "Keys"),
        Binding("t", "toggle_dark", "Light or dark", show=False),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", "Quit", show=False),
    ]

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store

    def get_default_screen(self) -> Home:
        return Home(self.store)

    def on_mount(self) -> None:
        process.keep_reaping()

    def on_open_workflow(self, message: OpenWorkflow) -> None:
        self.push_screen(WorkflowPage(self.store, message.workflow_id))

    def on_open_run(self, message: OpenRun) -> None:
        page = RunPage(self.store, message.reference, for_log=message.for_log)
        if isinstance(self.screen, RunPage):
            self.switch_screen(page)
        elif isinstance(self.screen, Page):
            self.push_screen(page)

    def action_keys(self) -> None:
        if self.screen.query(HelpPanel):
            self.action_hide_help_panel()
        else:
            self.action_show_help_panel()
