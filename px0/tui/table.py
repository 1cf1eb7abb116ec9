"""A table that draws only the rows in view. Textual's DataTable measures every cell of every row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

Row = TypeVar("Row")

_GAP = 2
_FAR = 10**9


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    width: int
    cell: Callable[[Row], Content]
    share: int = 0
    """Its part of the room that is left over."""
    needs: int = 0
    """It is left out of a table narrower than this."""


class Table(ScrollView, Generic[Row], can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"table--header", "table--cursor", "table--empty"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "turn(-1)", "Page up", show=False),
        Binding("pagedown", "turn(1)", "Page down", show=False),
        Binding("home,g", f"move(-{_FAR})", "First", show=False),
        Binding("end,G", f"move({_FAR})", "Last", show=False),
    ]

    class Moved(Message):
        """The cursor is on another row, or its row has changed."""

    class Chosen(Message):
        pass

    def __init__(
        self,
        columns: Sequence[Column[Row]],
        key: Callable[[Row], object],
        words: Callable[[Row], str],
        *,
        id: str,
        follows_top: bool = False,
    ) -> None:
        """A filter looks in a row's `words`. With `follows_top`, a cursor on the first row stays first."""
        super().__init__(id=id)
        self._columns, self._key, self._words, self._follows_top = columns, key, words, follows_top
        self.all_rows: Sequence[Row] = ()
        self.rows: Sequence[Row] = ()
        self.cursor, self.filter, self._when_empty = 0, "", "Loading…"

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def fill(self, rows: Sequence[Row], when_empty: str) -> None:
        """The cursor stays on its row, wherever that moves: the next key must not hit another."""
        is_loose = self._follows_top and self.cursor == 0
        kept = None if is_loose or self.current is None else self._key(self.current)
        wanted = self.filter.casefold().split()
        self.all_rows, self._when_empty = rows, when_empty
        self.rows = [row for row in rows if self._matches(row, wanted)] if wanted else rows
        self.virtual_size = Size(0, len(self.rows) + 1)
        before, self.cursor = self.cursor, self._index_of(kept, max(0, min(self.cursor, len(self.rows) - 1)))
        if self.cursor != before:
            self.call_after_refresh(self.action_move, 0)
        self.refresh()
        self.post_message(self.Moved())

    def narrow(self, text: str) -> None:
        """To the rows that hold every word of the text."""
        self.filter = text
        self.fill(self.all_rows, self._when_empty)

    def select(self, key: object) -> None:
        self.action_move(self._index_of(key, self.cursor) - self.cursor)

    def _matches(self, row: Row, wanted: list[str]) -> bool:
        words = self._words(row).casefold()
        return all(word in words for word in wanted)

    def _index_of(self, key: object, default: int) -> int:
        return next((index for index, row in enumerate(self.rows) if self._key(row) == key), default)

    def action_move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.rows) - 1))
        top = min(self.cursor, max(self.scroll_offset.y, self.cursor - self.size.height + 2))
        self.scroll_to(y=top, animate=False, immediate=True)
        self.refresh()
        self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_choose(self) -> None:
        if self.rows:
            self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y and (index := self.scroll_offset.y + offset.y - 1) < len(self.rows):
            self.action_move(index - self.cursor)
            if event.chain == 2:
                self.action_choose()

    def render_line(self, y: int) -> Strip:
        width, index = self.scrollable_content_region.width, self.scroll_offset.y + y - 1
        style = self.visual_style
        if y == 0:
            line = self._laid_out(lambda column: Content(column.title), width)
            style = self.get_visual_style("table--header")
        elif index < len(self.rows):
            line = self._laid_out(lambda column: column.cell(self.rows[index]), width)
            if index == self.cursor:
                style = self.get_visual_style("table--cursor")
        elif not self.rows and y == 2:
            line = Content("Nothing matches the filter." if self.all_rows else self._when_empty).center(width)
            style = self.get_visual_style("table--empty")
        else:
            return Strip.blank(width, self.rich_style)
        return Visual.to_strips(self, line.truncate(width, pad=True), width, 1, style, pad=True)[0]

    def _laid_out(self, cell: Callable[[Column[Row]], Content], width: int) -> Content:
        columns = [column for column in self._columns if column.needs <= width]
        spare = max(0, width - sum(column.width + _GAP for column in columns))
        shares = sum(column.share for column in columns) or 1
        cells = (
            cell(column).truncate(column.width + spare * column.share // shares, ellipsis=True, pad=True)
            for column in columns
        )
        return Content(" " * _GAP).join(cells).pad_left(1)
