"""Every command, REST route and MCP tool, on small and large stores.

Each list is a round that leaves the store as it found it. A figure is the median over rounds.
"""

import shlex
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.bench import measure, stores
from tests.support.home import PX0
from tests.support.servers import Recorder
from tests.web.serving import Served

STORES = ((10, 100), (1000, 100), (10_000, 100), (1000, 1_000_000))
ROUNDS = 3
SOURCE = "trigger: {every: 9h}\nrun: sleep 60\n"

COMMANDS = """
--version; init; status; doctor; agenda; ical; workflows list; workflows list --json; workflows show job0
workflows validate job0; workflows validate; workflows next job0; workflows schema; workflows run job0 --dry-run
workflows run job0; runs list; runs list --failed; runs list --since 7d; runs list --workflow job0; runs show job0
runs logs job0; runs output job0; runs why job0; runs rerun job0; daemon tick; wakeup
workflows add 'every 9h' --name new --run 'sleep 60'; workflows edit new --timeout 2m; workflows pause new
workflows resume new; workflows skip new; !start; runs cancel new; changes list; changes show {change}
workflows rm new --force; changes revert {change}; !workflows rm new --force; !archive; workflows unarchive old
!workflows rm old --force; remind hello --in 9h --name later; !workflows rm later --force
workflows new anything --name drafted --yes; !workflows rm drafted --force; judge anything; summary hello
config list; config get daemon.tick; config set backups.keep 3; config unset backups.keep; agents list
agents add other -- cat; agents default standin; agents rm other --force; tools list; tools call file.list path=brain
notify --channel local hello; brain add {note}; brain search note; brain reindex; brain queue
import crontab {crontab} --dry-run; nightly run --step checkpoint; nightly report; daemon install --dry-run
daemon start; daemon status; daemon logs; daemon restart; daemon stop
"""
ROUTES = [
    *(f"GET {path}" for path in ("/", "/health", "/metrics", "/calendar.ics")),
    *(
        f"GET /api/v1/{path}"
        for path in (
            *("openapi.json", "server", "status", "timeline", "agenda", "daemon", "daemon/logs", "workflows"),
            *("workflows/job0", "workflows/job0/next", "problems", "timing?text=hourly", "schema", "runs"),
            *("runs?failed=true", "runs?workflow=job0", "runs/job0", "runs/job0/why", "runs/job0/logs"),
            *("runs/job0/output", "agents", "nightly/report", "changes", "changes/{change}"),
        )
    ),
    ("POST /api/v1/workflows", {"schedule": "every 9h", "name": "new", "run": "sleep 60"}),
    ("POST /api/v1/workflows/new/validate", {"text": SOURCE}),
    ("PUT /api/v1/workflows/new", {"text": SOURCE}),
    ("PATCH /api/v1/workflows/new", {"changes": {"timeout": "2m"}}),
    *(f"POST /api/v1/workflows/new/{verb}" for verb in ("pause", "resume", "skip", "dry-run", "run")),
    *("POST /api/v1/runs/new/cancel", "POST /api/v1/runs/job0/rerun", "DELETE /api/v1/workflows/new"),
    *("POST /api/v1/changes/{change}/revert", "!workflows rm new --force"),
    *("!archive", "POST /api/v1/workflows/old/unarchive", "!workflows rm old --force"),
    ("POST /api/v1/reminders", {"text": "hello", "in": "9h", "name": "later"}),
    "!workflows rm later --force",
    ("POST /api/v1/drafts", {"sentence": "anything"}),
    ("POST /api/v1/agents", {"name": "other", "command": ["cat"]}),
    *("POST /api/v1/agents/standin/default", "DELETE /api/v1/agents/other"),
    "POST /api/v1/nightly/run?step=checkpoint",
    *(f"POST /api/v1/daemon/{verb}" for verb in ("start", "restart", "stop")),
]
TOOLS = [
    *("get_status", "get_workflow_format", "list_workflows", "list_runs"),
    *((tool, {"id": "job0"}) for tool in ("get_workflow", "validate_workflow", "run_workflow", "await_run")),
    *((tool, {"id": "job0"}) for tool in ("get_run", "get_run_logs")),
    ("search_brain", {"query": "note"}),
    ("create_workflow", {"id": "new", "source": SOURCE}),
    ("update_workflow", {"id": "new", "changes": {"timeout": "2m"}}),
    *((tool, {"id": "new"}) for tool in ("pause_workflow", "resume_workflow", "skip_workflow")),
    "!start",
    *((tool, {"id": "new"}) for tool in ("cancel_run", "delete_workflow")),
]


def furnish(home, server, workflows, runs):
    stores.add_workflows(home, workflows)
    stores.add_runs(home, runs, workflows)
    home.config(f"agents: {{default: standin}}\nchannels: {{local: 'json://{server.address}'}}")
    agent = home.write(
        "agent.sh", "#!/bin/sh\ncat > /dev/null\n[ $JUDGING ] && echo YES || echo 'run: date'\n", 0o755
    )
    home.write("agents/standin.yaml", f"command: ['{agent}']")
    home.write("crontab", "0 9 * * * date\n")
    home.write("note.txt", "A note.\n")
    # Stand-ins, so that `doctor` and `install --dry-run` ask nothing of the machine's own services.
    for program in ("crontab", "systemctl", "loginctl"):
        home.write(f"bin/{program}", "#!/bin/sh\n[ $1 = -l ]\n", 0o755)
    home.env |= {"PATH": f"{home.path}/bin:{home.env['PATH']}", "PX0_SUMMARY_FILE": f"{home.root}/summary"}
    time.sleep(2)
    home.tick()
    home.px0("nightly", "run", "--step", "checkpoint")


def set_the_scene(home, step):
    """An untimed step between the timed ones."""
    if step == "start":
        home.spawn("workflows", "run", "new", stderr=subprocess.DEVNULL)
        measure.wait_for(lambda: home.json("runs", "list", "--limit", 1)[0]["status"] == "running")
    elif step == "archive":
        home.write("workflows/archive/old.yaml", "run: 'true'")
    else:
        home.px0(*shlex.split(step))


@contextmanager
def command_line(home):
    def call(text, _):
        env = {"JUDGING": "1"} if text.startswith("judge") else None
        home.px0(*shlex.split(text), expect=None if text == "doctor" else 0, env=env, input="x")

    yield call, [step.strip() for step in COMMANDS.strip().replace("\n", ";").split(";")]


@contextmanager
def rest(home):
    def call(text, body):
        served.stranger.request(*text.split(), json=body, headers=served.bearer).raise_for_status()

    with Served(home) as served:
        yield call, ROUTES


@contextmanager
def mcp(home):
    def call(tool, arguments):
        result = portal.call(client.call_tool, tool, arguments or {})
        assert not result.is_error, result

    server = StdioServerParameters(command=PX0, args=["mcp"], env=home.env)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield call, TOOLS


def time_rounds(home, face):
    samples = defaultdict(list)
    with face(home) as (call, steps):
        for step in steps * ROUNDS:
            label, body = (step, None) if isinstance(step, str) else step
            if label.startswith("!"):
                set_the_scene(home, label[1:])
                continue
            change = home.json("changes", "list", "--limit", 1)[0]["id"] if "{change}" in label else ""
            text = label.format(change=change, note=home.path / "note.txt", crontab=home.path / "crontab")
            if label.startswith("PUT"):
                body = body | {"version": home.json("workflows", "show", "new")["version"]}
            began = time.perf_counter()
            call(text, body)
            samples[label].append(time.perf_counter() - began)
    return {label: statistics.median(times) for label, times in samples.items()}


def run():
    columns = defaultdict(list)
    for size in STORES:
        with stores.fresh_home() as home, Recorder() as server:
            furnish(home, server, *size)
            for face in (command_line, rest, mcp):
                columns[face.__name__].append(time_rounds(home, face))
    for name, figures in columns.items():
        measure.table(f"{name.replace('_', ' ')}, in ms", *(f"{size:,} / {runs:,}" for size, runs in STORES))
        for label in figures[0]:
            measure.row(f"`{label}`", *(f"{column[label] * 1000:,.0f}" for column in figures))
