"""The step that records hand edits in the history."""

from px0.history import scope
from px0.history.changes import ID_LENGTH, save_hand_edits
from px0.nightly.step import Night, Outcome
from px0.phrasing import counted, some_of


def run(night: Night) -> Outcome:
    change, paths, passed_over = save_hand_edits(night.store, scope.everything(night.store))
    detail = (
        f"recorded {counted(len(paths), 'file')} as {change[:ID_LENGTH]}" if change else "nothing has changed"
    )
    if passed_over:
        detail += f"; left out as unreadable or over {scope.MAX_BYTES >> 20} MiB: {some_of(passed_over)}"
    if links := [root for root in scope.SETTINGS_AND_CODE if (night.store.home / root).is_symlink()]:
        detail += f"; not followed, as they are links: {some_of(links)}"
    return Outcome(detail)
