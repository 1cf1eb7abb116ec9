"""How an action or a delivery says that it failed."""

from px0.errors import Px0Error
from px0.masking import Masker
from px0.run.runfiles import Report


class ActionError(Px0Error):
    def __init__(self, message: str, *, permanent: bool = False, retry_after: float = 0) -> None:
        """`permanent`: another try cannot help. `retry_after`: the wait that the other side asked for."""
        super().__init__(message)
        self.permanent, self.retry_after = permanent, retry_after


def report_of(error: Px0Error, masker: Masker) -> Report:
    report: Report = {"error": masker.text(str(error)).encode(errors="replace").decode()}
    if isinstance(error, ActionError):
        report.update({"permanent": error.permanent, "retry_after": error.retry_after})
    return report
