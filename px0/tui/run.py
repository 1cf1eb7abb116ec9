"""One run: why it fired and how it ended, above its log as it is written."""

import re
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Log, Static

from px0.ops import logs, running, runs
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.ops.why import Explanation, why
from px0.ops.wording import took
from px0.state.runs import UNFINISHED
from px0.store import Store
from px0.tui.calls import call, call_for
from px0.tui.page import Page, Selection
from px0.tui.text import BAD, GOOD, WARY, badge, cell, joined, lines, plain, tamed

MAX_LINES = 2_000
_MAX_BYTES = 256 << 10
_LONG_LINE = re.compile(r"(.{1000})(?=.)")


class RunPage(Page):
    INTERVAL = 0.3
    AUTO_FOCUS = "Log"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rerun", "Rerun"),
        Binding("w", "toggle_story", "Hide or show why"),
        Binding("escape", "dismiss", "Back"),
    ]

    def __init__(self, store: Store, reference: str, *, for_log: bool = False) -> None:
        """A workflow's id stands for its latest run; `for_log`, the latest that did start."""
        super().__init__(store)
        self._reference, self._for_log = reference, for_log
        self.run: RunRow | None = None
        self._offset, self._is_cut, self._is_read = 0, False, False

    def body(self) -> ComposeResult:
        yield Static(id="heading")
        with VerticalScroll(id="why", classes="panel") as panel:
            panel.border_title, panel.display = "Why", not self._for_log
            yield Static(id="story")
        yield Log(max_lines=MAX_LINES + 1, classes="panel")

    async def load(self) -> None:
        if self._is_read:
            return
        text, finished, story = await call_for(self, self.store, self._read)
        self.run, self._is_read = story.run, finished
        run, log = story.run, self.query_one(Log)
        self.query_one("#heading", Static).update(
            joined(cell(run.workflow, "bold"), badge(run.status), cell(took(run)), cell(f"run {run.id}"))
        )
        self.query_one("#story", Static).update(_told(story))
        if text:
            # Someone who has scrolled up to read is left there. An anchor holds through every layout,
            # whereas a scroll is ignored while the log has no scrollbar yet.
            if log.is_vertical_scroll_end:
                log.anchor()
            log.write(text, scroll_end=False)
        # A layout anchors by the log's previous height, which the story above it may just have changed.
        log.call_after_refresh(log.refresh, layout=True)
        if self._is_cut or log.line_count >= MAX_LINES:
            log.border_subtitle = f"the end only; for all of it: px0 runs logs {run.id}"
        log.border_title = "Log (live)" if not finished else "Log" if self._offset else "Log (empty)"

    def _read(self, access: Access) -> tuple[str, bool, Explanation]:
        find = runs.find_started if self._for_log else runs.find
        self._reference = find(access, self._reference).id
        # The log first: if it is finished, so is the story.
        part = logs.log_page(access, self._reference, self._offset, last_bytes=_MAX_BYTES, lines=MAX_LINES)
        story = why(access, self._reference)
        self._offset, self._is_cut = part.next_offset, self._is_cut or part.offset > self._offset
        return _LONG_LINE.sub("\\1\n", tamed(part.log)), part.finished, story

    @property
    def selection(self) -> Selection:
        if self.run is None:
            return Selection()
        return Selection(self.run.workflow, is_cancellable=self.run.status in UNFINISHED, run=self.run.id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "rerun":
            return self.run is not None and self.run.status not in UNFINISHED
        return action != "log" and super().check_action(action, parameters)

    def action_toggle_story(self) -> None:
        panel = self.query_one("#why")
        panel.display = not panel.display

    def action_rerun(self) -> None:
        self.perform(self._rerun())

    async def _rerun(self) -> None:
        await self.see_through(await call(self.store, lambda access: running.rerun(access, self._reference)))


def _told(story: Explanation) -> Content:
    parts = [plain(sentence) for sentence in story.sentences]
    if story.changes_since_success:
        parts.append(plain("What changed since its last success:", WARY))
        parts += [
            plain(line, {"+": GOOD, "-": BAD}.get(line[:1], ""))
            for line in story.changes_since_success.splitlines()[2:200]
        ]
    return lines(*parts)
