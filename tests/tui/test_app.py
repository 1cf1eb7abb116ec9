import asyncio
import threading
import time
from contextlib import asynccontextmanager

import psutil
import pytest
from textual.widgets import Log, Static

from px0.locks import locked
from px0.ops import running, status
from px0.tui import tables
from px0.tui.app import Px0App
from px0.tui.dialogs import Confirm
from px0.tui.home import Home
from px0.tui.run import MAX_LINES
from px0.tui.text import tamed
from tests.support.home import until

pytestmark = pytest.mark.anyio

UNTIL_GO = "run: echo fir''st; until [ -e go ]; do sleep 0.05; done; echo sec''ond"


@pytest.fixture
def anyio_backend():
    return "asyncio"


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def loses(self, text):
        await self.until(lambda: text not in self.screen)

    async def fill(self, **fields):
        for name, value in fields.items():
            self.app.screen.query_one(f"#{name}").value = value


@asynccontextmanager
async def tui(home, size=(80, 24)):
    async with Px0App(home.store).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.sees("ticking")
        yield user


def run(home, workflow_id):
    with home.access() as access:
        return running.wait(access, running.start(access, workflow_id).id)


def test_without_a_terminal_it_says_so(home):
    assert "needs a terminal" in home.px0("tui", expect=2).stderr


async def test_an_empty_store_says_what_to_do_and_keys_with_nothing_to_act_on_do_nothing(home):
    async with tui(home) as user:
        await user.sees("Press n to create one")
        await user.press("r", "p", "d", "c", "w", "enter", "down", "2")
        await user.sees("No runs yet")
        await user.press("3")
        await user.sees("$ px0 daemon install")
        assert isinstance(user.app.screen, Home)


async def test_the_form_keeps_what_was_typed_until_the_workflow_is_valid(home):
    async with tui(home) as user:
        await user.press("n", *"qd", "enter")
        await user.sees('Fill in "When"')
        await user.fill(timing="0 25 * * *", what="echo hi")
        await user.press("enter")
        await user.sees("hour 25", "echo hi")
        await user.fill(timing="every 5m")
        await user.press("enter")
        await user.sees("Created qd", "active")
    assert "run: echo hi" in home.lines("workflows/qd.yaml")


async def test_a_run_is_started_followed_live_and_reaped(home):
    home.workflow("job", UNTIL_GO)
    others = set(psutil.Process().children())
    async with tui(home) as user:
        await user.press("r")
        await user.sees("first", "running", "Log (live)")
        assert "second" not in user.screen
        home.write("go", "")
        await user.sees("second", "It succeeded")
        await user.until(lambda: set(psutil.Process().children()) <= others)
        await user.press("r")
        await user.sees("as a rerun", "It succeeded")
        await user.press("escape")
        await user.sees("Workflows", "✓ success")


async def test_a_held_run_starts_with_no_daemon_once_the_other_is_cancelled(home):
    home.workflow("job", f"overlap: wait\n{UNTIL_GO}")
    async with tui(home) as user:
        await user.press("r")
        await user.sees("first")
        await user.press("escape", "r")
        await user.sees("It is held")
        await user.press("escape")
        await user.sees("… pending")
        await user.press("c")
        await user.sees("Cancel the run of job?")
        await user.press("y")
        await user.until(lambda: [one.status for one in home.runs()] == ["cancelled", "running"])


async def test_p_pauses_and_resumes(home):
    home.workflow("job", "trigger: {every: 1h}\nrun: date")
    async with tui(home) as user:
        await user.press("p")
        await user.sees("paused", "p Resume")
        assert "enabled: false" in home.read("workflows/job.local.yaml")
        await user.press("p")
        await user.sees("active", "p Pause")


async def test_delete_needs_a_yes(home):
    path = home.workflow("job", "run: date")
    async with tui(home) as user:
        for answer in ("enter", "escape", "n"):
            await user.press("d")
            await user.sees("Delete job?")
            await user.press(answer)
            await user.until(lambda: not isinstance(user.app.screen, Confirm))
        await user.press("enter")
        await user.sees("run: date")
        assert path.exists()
        await user.press("d")
        await user.sees("Delete job?")
        await user.press("y")
        await user.sees("No workflows yet")
    assert not path.exists()


async def test_problems_come_first_and_lead_to_why(home):
    home.workflow("bad", "run: exit 3")
    home.workflow("good", "run: 'true'")
    run(home, "bad")
    fine = run(home, "good")
    async with tui(home, (140, 30)) as user:
        await user.sees("bad: its last run exited with code 3")
        await user.press("tab")
        await user.sees(fine.id)
        await user.press("f")
        await user.loses(fine.id)
        await user.press("3", "down", "w")
        await user.sees("was started by hand", "it exited with code 3")


async def test_the_cursor_stays_on_its_workflow_when_files_come_and_go(home):
    home.workflow("middle", "run: date")
    async with tui(home) as user:
        home.workflow("ahead", "run: date")
        await user.sees("ahead")
        await user.press("enter")
        await user.sees("workflows/middle.yaml")
        (home.store.workflows / "middle.yaml").unlink()
        await user.sees('there is no workflow "middle"')


async def test_text_is_never_markup_or_escape_codes_and_secrets_are_masked(home):
    home.workflow(
        "job",
        r"""
        description: "[/][b]x\e[2J"
        env: {API_TOKEN: s3cr3t-value-123}
        run: printf '[/][b]y \033[31mred\033[0m \033]0;title\007 %s' $API_TOKEN
        """,
    )
    home.workflow("zed", '"[/oops]": 1')
    async with tui(home) as user:
        await user.sees("[/][b]x\ufffd[2J", "[/oops]")
        await user.press("enter")
        await user.sees('"[/][b]x', "API_TOKEN: ********")
        await user.press("r")
        await user.sees("[/][b]y red \ufffd]0;title\ufffd ********")
        await user.press("escape", "escape", "down", "r")
        await user.until(lambda: user.screen.count("[/oops]") == 2)


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\x07", "\x08", "\x7f", "\u202e", "\udc80"])
def test_a_control_character_is_marked(control):
    assert tamed(f"a{control}b\r\n") == "a\ufffdb\n"


async def test_a_long_log_shows_its_end_and_says_so(home):
    home.workflow("job", "run: seq 300000")
    run(home, "job")
    async with tui(home) as user:
        await user.press("l")
        await user.sees("300000", "the end only")
        assert user.app.screen.query_one(Log).line_count == MAX_LINES


async def test_older_runs_load_as_the_cursor_nears_the_end(home, monkeypatch):
    monkeypatch.setattr(tables, "RUNS_PAGE", 8)
    home.workflow("job", UNTIL_GO)
    with home.access() as access:
        for _ in range(12):
            running.start(access, "job")
    until(lambda: home.runs(status="running"))
    async with tui(home) as user:
        await user.press("2")
        await user.sees("pending")
        assert "▶ running" not in user.screen
        await user.press("end")
        await user.sees("▶ running")


async def test_keys_work_while_an_operation_waits(home):
    home.workflow("a", "run: date")
    home.workflow("b", "description: the other one\nrun: date")
    async with tui(home) as user:
        with locked(home.store.locks / "authoring"):
            await user.press("p", "down")
            await user.sees("the other one")
            assert not home.read("workflows/a.local.yaml")
        await user.sees("Paused a")


async def test_an_answer_that_comes_while_its_page_closes_is_dropped(home, monkeypatch):
    asked, closing, overview = threading.Event(), threading.Event(), status.overview

    def slow_overview(access):
        asked.set()
        closing.wait(90)
        return overview(access)

    class SlowToGo(Static):
        async def on_unmount(self):
            closing.set()
            await user.until(lambda: not any(worker.is_running for worker in user.app.workers))

    async with tui(home) as user:
        await user.app.screen.mount(SlowToGo())
        monkeypatch.setattr(status, "overview", slow_overview)
        await user.until(asked.is_set)
    assert user.app.return_code is None


async def test_ten_thousand_workflows_are_scrolled_and_filtered(home):
    for number in range(10_000):
        (home.store.workflows / f"job-{number:04}.yaml").write_text("run: date")
    async with tui(home) as user:
        await user.sees("10,000 workflows", "job-0000")
        await user.press("end")
        await user.sees("job-9998")
        await user.press("slash", *"4321", "enter")
        await user.sees("job-4321")
        assert len(user.app.screen.table.rows) == 1
        await user.press("escape")
        await user.sees("job-4321", "job-4320")


async def test_a_live_log_stays_where_the_reader_has_scrolled_to(home):
    home.workflow("job", "run: seq 1000 1100; until [ -e go ]; do sleep 0.05; done; seq 2000 2100")
    async with tui(home) as user:
        await user.press("r")
        await user.sees("│ 1100")
        await user.press("home")
        await user.sees("│ 1000")
        home.write("go", "")
        await user.sees("It succeeded")
        await user.pilot.pause()
        assert "│ 1000" in user.screen
        await user.press("end")
        await user.sees("│ 2100")


async def test_the_mouse_picks_a_list_and_opens_a_row(home):
    home.workflow("a", "run: date")
    home.workflow("b", "run: date")
    async with tui(home) as user:
        await user.pilot.click("#tab-runs")
        await user.sees("No runs yet")
        await user.pilot.click("#tab-workflows")
        await user.sees("Last run")
        await user.pilot.double_click("#workflows", offset=(3, 2))
        await user.sees("workflows/b.yaml")


async def test_an_internal_error_is_logged_and_the_screen_stays_up(home, monkeypatch):
    home.workflow("job", "run: date")
    monkeypatch.setattr("px0.ops.controls.pause", lambda *_: 1 / 0)
    async with tui(home) as user:
        await user.press("p")
        await user.sees("internal error", "active")
    assert "ZeroDivisionError" in home.log()
