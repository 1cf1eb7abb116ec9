"""Comparing what jobs say they did with what px0 recorded."""

from collections import Counter
from datetime import datetime

JOB = 'echo "$PX0_WORKFLOW $PX0_DUE_AT $PX0_RUN_ID" >> effects'


def check_every_second_is_accounted_for(home, workflow_ids):
    """For workflows that run JOB with `every: 1s` and `catchup: all`, once all is quiet."""
    effects = Counter(tuple(line.split()) for line in home.lines("effects"))
    assert set(effects.values()) == {1}, "a run started twice"
    records = [run for run in home.runs() if run.workflow in workflow_ids]
    assert {run.status for run in records} == {"success"}
    assert set(effects) == {(run.workflow, run.due_at, run.id) for run in records}
    for workflow_id in workflow_ids:
        due = sorted(
            int(datetime.fromisoformat(r.due_at).timestamp()) for r in records if r.workflow == workflow_id
        )
        assert due == list(range(due[0], due[-1] + 1)), "a fire was lost or doubled"
    return len(records)
