"""The questions that the TUI asks."""

from typing import Any, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, Select, Static

from px0.errors import Px0Error
from px0.ops import authoring
from px0.ops.saving import Saved
from px0.store import Store
from px0.tui.calls import call_for
from px0.tui.text import BAD, FAINT, plain
from px0.workflow.model import Action

_ACTIONS = {
    Action.RUN: ("Run a command", "Command", "restic backup ~/Documents"),
    Action.PROMPT: ("Prompt an agent", "Prompt", "Summarise this week's commits"),
    Action.NOTIFY: ("Notify me", "Title", "Time to stretch"),
    Action.WEBHOOK: ("Call a webhook", "URL", "https://example.com/hook"),
}


class Confirm(ModalScreen[bool]):
    """Enter alone says no."""

    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        Binding("left,right", "app.focus_next", show=False),
    ]

    def __init__(self, question: str, consequence: str, deed: str) -> None:
        super().__init__()
        self._question, self._consequence, self._deed = question, consequence, deed

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False):
            yield Static(plain(self._question, "bold"))
            yield Static(plain(self._consequence))
            with Horizontal(classes="buttons"):
                yield Button("Keep it (n)", id="no", compact=True)
                yield Button(f"{self._deed} (y)", "error", id="yes", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class NewWorkflowForm(ModalScreen[Saved | None]):
    """It stays open, with all that was typed, until px0 accepts the workflow."""

    AUTO_FOCUS = "#name"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", "Close"),
        # With priority the focus moves before the next key is read, so fast typing lands in the right field.
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
    ]

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._is_saving = store, False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False):
            yield Static(plain("New workflow", "bold"))
            with Grid():
                yield Label("Name")
                yield Input(id="name", placeholder="nightly-backup (optional)", compact=True)
                yield Label("When")
                yield Input(
                    id="timing", placeholder="weekdays at 9am, every 90m, 0 2 * * *, manual", compact=True
                )
                yield Label("Action")
                choices = [(labels[0], action) for action, labels in _ACTIONS.items()]
                yield Select(choices, allow_blank=False, compact=True)
                yield Label(id="what-label")
                yield Input(id="what", compact=True)
                yield Label("Description")
                yield Input(id="description", placeholder="(optional)", compact=True)
            yield Static(plain("Tab goes to the next field, and Enter creates it.", FAINT), id="verdict")
            with Horizontal(classes="buttons"):
                yield Button("Close (Esc)", id="close", compact=True)
                yield Button("Create", "primary", id="create", compact=True)

    @property
    def _action(self) -> Action:
        return Action(str(self.query_one(Select).value))

    def on_select_changed(self) -> None:
        _, label, example = _ACTIONS[self._action]
        self.query_one("#what-label", Label).update(label)
        self.query_one("#what", Input).placeholder = example

    @on(Button.Pressed, "#close")
    def action_leave(self) -> None:
        if not self._is_saving:
            self.dismiss(None)

    @on(Input.Submitted)
    @on(Button.Pressed, "#create")
    def _submit(self) -> None:
        typed = {field.id: field.value.strip() for field in self.query(Input)}
        if missing := next((name for name in ("timing", "what") if not typed[name]), None):
            self.query_one(f"#{missing}").focus()
            label = "When" if missing == "timing" else _ACTIONS[self._action][1]
            self.query_one("#verdict", Static).update(plain(f'Fill in "{label}".'))
        elif not self._is_saving:
            self._is_saving = True
            action: dict[str, Any] = {self._action.value: typed["what"]}
            self._save(
                authoring.NewWorkflow(
                    schedule=typed["timing"],
                    name=typed["name"] or None,
                    description=typed["description"] or None,
                    **action,
                )
            )

    @work
    async def _save(self, options: authoring.NewWorkflow) -> None:
        try:
            self.dismiss(await call_for(self, self._store, lambda access: authoring.add(access, options)))
        except Px0Error as error:
            self._is_saving = False
            self.query_one("#verdict", Static).update(plain(str(error), BAD))
