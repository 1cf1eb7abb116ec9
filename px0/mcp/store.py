"""The tools that look at the store as a whole."""

from typing import Annotated

import msgspec
from msgspec import Meta

from px0.mcp.tool import Limit, Tool
from px0.ops import brain, status
from px0.ops.access import Access


class GetStatus(Tool):
    """Is anything wrong? Whether px0 ticks, what fires next, and each problem with the command that mends it."""

    name = "get_status"

    limit: Limit = 50

    def call(self, access: Access) -> object:
        overview = status.overview(access)
        return msgspec.structs.asdict(overview) | {
            "problems": overview.problems[: self.limit],
            "total_problems": len(overview.problems),
            "notes": overview.notes[: self.limit],
            "total_notes": len(overview.notes),
        }


class SearchBrain(Tool):
    """Search the user's notes and saved pages in brain/, by words. The best passages come first."""

    name = "search_brain"

    query: Annotated[str, Meta(min_length=1, max_length=2000)]
    limit: Annotated[int, Meta(ge=1, le=50)] = 10

    def call(self, access: Access) -> object:
        return {"passages": brain.search(access, self.query, self.limit)}


TOOLS = (GetStatus, SearchBrain)
