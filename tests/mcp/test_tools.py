import re
from pathlib import Path

import jsonschema
import pytest
from mcp import MCPError

from px0.masking import MASK
from tests.support.home import until

SECRET = "s3cr3t-value-123"
UNTIL_GO = "run: echo first; until [ -e go ]; do sleep 0.05; done; echo second"


def test_annotations_say_what_each_tool_may_do(agent):
    hints = {name: tool.annotations for name, tool in agent.tools().items()}
    assert {name for name, hint in hints.items() if hint.read_only_hint} == {
        *("get_status", "search_brain", "get_workflow_format", "list_workflows", "get_workflow"),
        *("validate_workflow", "list_runs", "get_run", "get_run_logs"),
    }
    assert {name for name, hint in hints.items() if hint.destructive_hint} == {
        *("create_workflow", "update_workflow", "delete_workflow", "run_workflow", "cancel_run"),
    }


def test_every_tool_has_a_description_and_a_schema_that_stands_alone(agent):
    for tool in agent.tools().values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description
        assert "$ref" not in str(tool.input_schema)


def test_the_example_of_the_format_is_valid_and_checking_it_saves_nothing(agent, home):
    told = agent.call("get_workflow_format")
    checked = agent.call("validate_workflow", source=told["example"])
    assert (checked["valid"], checked["problems"], len(checked["next_fires"])) == (True, [], 5)
    assert "trigger" in told["schema"]["properties"]
    assert list(home.store.workflows.iterdir()) == []


def test_a_workflow_is_created_changed_paused_skipped_and_deleted_in_its_files(agent, home):
    agent.call("create_workflow", id="job", source="# mine\ntrigger: {every: 1h}\nrun: echo hi\n")
    saved = agent.call("update_workflow", id="job", changes={"timeout": "5m"}, schedule="0 9 * * *")
    assert saved["next_fires"][0].endswith("T09:00:00+00:00")
    assert {"# mine", "timeout: 5m"} <= set(home.lines("workflows/job.yaml"))
    assert agent.call("pause_workflow", id="job")["changed"] == ["workflows/job.local.yaml"]
    assert agent.call("list_workflows", state="paused")["total"] == 1
    assert agent.call("resume_workflow", id="job")["state"] == "active"
    assert agent.call("skip_workflow", id="job", times=2)["skips_left"] == 2
    agent.call("delete_workflow", id="job")
    assert not home.read("workflows/job.yaml")


def test_an_invalid_workflow_is_refused_with_file_line_and_remedy(agent, home):
    result = agent.result("create_workflow", id="job", source="run: echo hi\ntimeot: 5m\n")
    assert result.is_error
    assert result.content[0].text.startswith("workflows/job.yaml:2:")
    assert '"timeout"' in result.content[0].text
    assert result.structured_content["problems"][0]["line"] == 2
    assert not home.read("workflows/job.yaml")


def test_saved_workflows_are_validated_singly_or_together(agent, home):
    home.workflow("good", "run: echo")
    home.workflow("bad", 'run: echo\ntrigger: {schedule: "0 25 * * *"}')
    assert agent.call("validate_workflow", id="good")["valid"]
    assert not agent.call("validate_workflow", id="bad")["valid"]
    assert [(p["file"], p["line"]) for p in agent.call("validate_workflow")["problems"]] == [
        ("workflows/bad.yaml", 2)
    ]


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("get_workflow", {"id": "bakup"}, 'did you mean "backup"'),
        ("get_workflow", {}, "missing required field `id`"),
        ("list_runs", {"limt": 5}, 'did you mean "limit"'),
        ("list_runs", {"limit": 201}, "<= 200"),
        ("list_runs", {"since": "soon"}, "not a duration"),
        ("list_workflows", {"state": "on"}, "$.state"),
        ("get_run", {"id": "backup"}, "has not run yet"),
        ("create_workflow", {"id": "backup", "source": "run: echo"}, "exists already"),
        ("update_workflow", {"id": "backup"}, "nothing to change"),
        ("update_workflow", {"id": "backup", "source": "run: echo"}, "version"),
        ("update_workflow", {"id": "backup", "source": "run: echo", "schedule": "1h"}, "either"),
        ("update_workflow", {"id": "backup", "changes": {"timeot": "1h"}}, '"timeout"'),
    ],
)
def test_a_mistake_is_answered_with_how_to_mend_it(agent, home, tool, arguments, said):
    home.workflow("backup", "run: date")
    assert said in agent.error(tool, **arguments)
    assert home.read("workflows/backup.yaml") == "run: date"


def test_an_unknown_tool_is_an_error_of_the_protocol(agent):
    with pytest.raises(MCPError, match='did you mean "list_runs"'):
        agent.result("list_run")


def test_an_id_is_never_a_path(agent, home):
    outside = home.write("outside.yaml", "run: touch ran\nprivate: words")
    for workflow_id in ("../outside", str(outside), str(outside.with_suffix("")), "outside.yaml", "a\0"):
        for tool in (
            "get_workflow",
            "validate_workflow",
            "run_workflow",
            "pause_workflow",
            "delete_workflow",
        ):
            assert "no workflow" in agent.error(tool, id=workflow_id)
    agent.error("create_workflow", id="../made", source="run: echo")
    assert sorted(path.name for path in home.path.glob("*.yaml")) == ["config.yaml", "outside.yaml"]


def test_an_edit_made_meanwhile_is_not_overwritten(agent, home):
    home.workflow("job", "run: echo one\n")
    version = agent.call("get_workflow", id="job")["version"]
    home.workflow("job", "run: echo by hand\n")
    assert "has changed" in agent.error("update_workflow", id="job", source="run: echo two", version=version)
    assert home.read("workflows/job.yaml") == "run: echo by hand\n"


def test_no_answer_holds_a_secret(agent, home):
    home.workflow("job", f"env: {{API_TOKEN: {SECRET}}}\nrun: echo $API_TOKEN >&2; exit 1\n")
    answers = [
        agent.call(tool, id="job") for tool in ("run_workflow", "get_workflow", "get_run", "get_run_logs")
    ] + [agent.call("run_workflow", id="job", dry_run=True)]
    assert all(MASK in str(answer) for answer in answers)
    assert SECRET not in str([*answers, agent.call("get_status"), agent.call("list_runs")])


def test_a_mask_is_never_saved_over_a_secret(agent, home):
    home.workflow("job", f"env:\n  API_TOKEN: {SECRET}\nrun: echo one\n")
    shown = agent.call("get_workflow", id="job")
    agent.call(
        "update_workflow", id="job", source=shown["source"].replace("one", "two"), version=shown["version"]
    )
    agent.call("update_workflow", id="job", changes={"env.API_TOKEN": MASK})
    assert "in full" in agent.error("update_workflow", id="job", changes={"env.OTHER": MASK})
    assert "in full" in agent.error("create_workflow", id="copy", source=shown["source"])
    assert "echo two" in home.read("workflows/job.yaml")
    stored = "".join(path.read_text() for path in home.store.workflows.iterdir())
    assert SECRET in stored
    assert MASK not in stored


def test_pages_of_workflows_and_runs_leave_out_nothing(agent, home):
    for number in range(4):
        home.workflow(f"job{number}", "run: 'true'")
    ids = [agent.call("run_workflow", id="job0")["id"] for _ in range(3)]
    for name, expected in (("workflows", ["job0", "job1", "job2", "job3"]), ("runs", ids[::-1])):
        first = agent.call(f"list_{name}", limit=2)
        second = agent.call(f"list_{name}", limit=2, cursor=first["next_cursor"])
        assert [row["id"] for row in first[name] + second[name]] == expected
        assert second["next_cursor"] is None


def test_a_failed_run_is_an_answer_that_says_why(agent, home):
    home.workflow("job", "run: echo no space >&2; exit 3")
    run = agent.call("run_workflow", id="job")
    assert (run["status"], run["exit_code"], run["log_tail"]) == ("failed", 3, "no space\n")
    told = agent.call("get_run", id=run["id"][:8])
    assert "code 3" in told["why"]
    assert told["last_errors"] == ["no space"]
    assert "job" in [problem["workflow"] for problem in agent.call("get_status")["problems"]]


def test_a_dry_run_runs_nothing(agent, home):
    home.workflow("job", "run: touch ran")
    assert "touch ran" in agent.call("run_workflow", id="job", dry_run=True)["would_run"]
    assert home.runs() == []


def test_a_log_is_read_in_bounded_pages_that_split_no_character(agent, home):
    content = "".join(f"{number} 日本語\n" for number in range(5000))
    home.write("content", content)
    home.workflow("job", "run: cat content")
    agent.call("run_workflow", id="job")
    tail = agent.call("get_run_logs", id="job")
    assert tail["log"].endswith("4999 日本語\n")
    assert tail["size"] - tail["offset"] == 16_384
    read, offset = "", 0
    while offset < tail["size"]:
        page = agent.call("get_run_logs", id="job", offset=offset, max_bytes=4999)
        read, offset = read + page["log"], page["next_offset"]
    assert read == content


def test_a_long_run_is_followed_and_awaited(agent, home):
    home.workflow("job", UNTIL_GO)
    run = agent.call("run_workflow", id="job", wait_secs=0)
    until(lambda: agent.call("get_run_logs", id=run["id"])["log"])
    page = agent.call("get_run_logs", id=run["id"])
    assert (page["log"], page["finished"]) == ("first\n", False)
    home.write("go", "")
    assert agent.call("await_run", id=run["id"], wait_secs=60)["status"] == "success"
    assert agent.call("get_run_logs", id=run["id"], offset=page["next_offset"])["log"] == "second\n"


def test_other_calls_are_answered_while_one_waits(agent, home):
    home.workflow("job", UNTIL_GO)
    waiting = agent.portal.start_task_soon(
        agent.client.call_tool, "run_workflow", {"id": "job", "wait_secs": 120}
    )
    until(lambda: home.runs(status="running"))
    assert agent.call("cancel_run", id="job")["status"] == "cancelled"
    assert waiting.result(60).structured_content["status"] == "cancelled"


def test_the_status_of_many_problems_is_bounded(agent, home):
    for number in range(5):
        home.workflow(f"bad{number}", "nonsense: 1")
    seen = agent.call("get_status", limit=2)
    assert (seen["ok"], len(seen["problems"]), seen["total_problems"]) == (False, 2, 6)


def test_the_brain_is_searched(agent, home):
    home.write("brain/garden.md", "# Tomatoes\n\nWater them at dawn.\n")
    home.px0("brain", "reindex")
    assert "dawn" in agent.call("search_brain", query="tomatoes")["passages"][0]["text"]


def test_the_docs_name_every_tool_with_its_arguments(agent):
    page = (Path(__file__).parents[2] / "docs/mcp.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", page, re.MULTILINE)
    assert {name: re.findall(r"\w+", arguments) for name, arguments in rows} == {
        name: list(tool.input_schema["properties"]) for name, tool in agent.tools().items()
    }
