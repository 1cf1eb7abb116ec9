"""What scripts tell px0: that the machine woke, and what a run has to report."""

import json
import os

from px0 import doorbell
from px0.errors import UsageError
from px0.files import write_private
from px0.ops.access import Access
from px0.run.runfiles import Summary

_MAX_PART = 8000


def wakeup(access: Access) -> list[str]:
    """Fire the `on_wakeup` workflows, through the daemon or else by a tick. Returns their ids."""
    from px0.daemon.once import tick_once

    access.refresh()
    access.db.put("wakeup_asked", True)
    if tick_once(access.store) is None:
        doorbell.ring(access.store, doorbell.Ring.FILES)
    wanted = "file IS NOT NULL AND enabled AND json_extract(spec, '$.trigger.on_wakeup')"
    return [
        workflow_id for (workflow_id,) in access.db.rows(f"SELECT id FROM catalog WHERE {wanted} ORDER BY id")
    ]


def write_summary(headline: str, body: str = "", notes: str = "", *, attention: bool = False) -> Summary:
    path = os.environ.get("PX0_SUMMARY_FILE")
    if not path:
        raise UsageError("`px0 summary` is for a run to call: PX0_SUMMARY_FILE is not set")
    if max(len(headline), len(body), len(notes)) > _MAX_PART:
        raise UsageError(f"each part of a summary has a limit of {_MAX_PART:,} characters; print the rest")
    summary: Summary = {"headline": headline, "body": body, "notes": notes, "attention": attention}
    write_private(path, json.dumps(summary).encode())
    return summary
