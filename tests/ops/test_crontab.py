import getpass
import time
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from px0.errors import UnavailableError
from px0.installers.cronimport import sources
from px0.installers.cronimport.lines import Crontab
from px0.ops.crontab import import_crontab
from px0.state import cursors
from px0.workflow import loading
from tests.support.services import cron_only

TABLE = b"""\
MAILTO=me
API_TOKEN=hunter2hunter2
# Nightly backup
30 2 * * * backup --to hunter2hunter2
30 2 * * * backup --to hunter2hunter2
@reboot touch booted
CRON_TZ=Europe/Berlin
0 0 30 2 * never\r
* * * * * report
"""
IDS = ["backup", "backup-2", "touch", "report"]


@pytest.fixture
def crontab(home, monkeypatch):
    monkeypatch.setattr(sources, "_QUIET_SECONDS", range(60))
    file = cron_only(home, monkeypatch)
    file.write_bytes(TABLE)
    return file


def _import(home, *file, **options):
    with home.access() as access:
        return import_crontab(access, *file, **options)


def _enabled(home):
    return [loading.load(home.store, name).enabled for name in IDS]


def test_each_job_becomes_a_disabled_workflow_and_its_secrets_stay_out_of_sight(home, crontab):
    printed = home.px0("import", "crontab").stdout
    assert "MAILTO is not carried over" in printed
    assert "crontab:8: not imported" in printed
    assert "hunter2" not in printed + home.read("workflows/report.yaml")
    assert crontab.read_bytes() == TABLE
    assert _enabled(home) == [False] * 4
    backup, report = (loading.load(home.store, name) for name in ("backup", "report"))
    assert (backup.description, backup.workdir, backup.overlap) == ("Nightly backup", "~", "allow")
    assert (backup.trigger.timezone, report.trigger.timezone, report.trigger.catchup) == (
        None,
        "Europe/Berlin",
        "none",
    )
    assert report.env["API_TOKEN"] == "hunter2hunter2"


def test_a_secret_in_a_command_is_pointed_out(home):
    printed = home.px0("import", "crontab", "-", input="@daily sync --token=hunter2hunter2\n").stdout
    assert "the command holds a secret" in printed
    assert "hunter2" not in printed


def test_importing_again_adds_nothing_even_after_renames_and_edits(home, crontab):
    home.workflow("report", "run: mine")
    assert _import(home).lines[-1].workflow == "report-2"
    (home.store.workflows / "touch.yaml").rename(home.store.workflows / "boot.yaml")
    files = {file: file.read_bytes() for file in home.store.workflows.iterdir()}
    crontab.write_bytes(b"NEW=1\n" + TABLE.replace(b"30 2 ", b"30\t2  "))
    again = [line for line in _import(home).lines if line.workflow]
    assert [(line.workflow, line.outcome) for line in again] == [
        (name, "known") for name in ("backup", "backup-2", "boot", "report-2")
    ]
    assert "differs from the crontab in: env" in again[0].notes[0]
    assert {file: file.read_bytes() for file in home.store.workflows.iterdir()} == files


def test_a_dry_run_shows_the_files_and_changes_nothing(home, crontab):
    printed = home.px0("import", "crontab", "--dry-run", "--take-over").stdout
    assert "--- workflows/backup-2.yaml" in printed
    assert "hunter2" not in printed
    assert (list(home.store.workflows.iterdir()), crontab.read_bytes()) == ([], TABLE)


def test_taking_over_moves_the_jobs_from_that_moment_and_does_not_rerun_reboot_jobs(home, crontab):
    _import(home)
    home.tick()
    began = time.time()
    taken = _import(home, take_over=True)
    assert [line.workflow for line in taken.lines if line.taken_over] == IDS
    assert [backup.read_bytes() for backup in home.store.backups.iterdir()] == [TABLE]
    assert [job.command for job in Crontab(crontab.read_bytes(), "").jobs] == ["never"]
    assert all(
        new.endswith(old)
        for new, old in zip(crontab.read_bytes().split(b"\n"), TABLE.split(b"\n"), strict=True)
    )
    assert _enabled(home) == [True] * 4
    assert "# Imported from cron" in home.read("workflows/report.yaml")
    with home.access() as access:
        cursor = cursors.get(access.db, "report")
    assert began <= cursor.since <= time.time()
    assert cursor.due_at == cursor.since // 60 * 60 + 60
    home.tick()
    assert home.runs("touch") == []
    assert all(datetime.fromisoformat(run.due_at).timestamp() > began for run in home.runs())


@pytest.mark.parametrize(("now", "since"), [(600.5, 603), (630, 630), (658, 663)])
def test_the_change_is_never_made_while_cron_may_be_starting_a_minute(monkeypatch, now, since):
    clock = [now]
    monkeypatch.setattr(sources.time, "time", lambda: clock[0])
    monkeypatch.setattr(sources.clock, "pause", lambda length: clock.append(clock.pop() + length))
    assert int(sources.await_quiet_moment()) == since


def test_if_the_crontab_cannot_be_written_the_workflows_stay_disabled(home, crontab):
    crontab.with_suffix(".full").touch()
    with pytest.raises(UnavailableError, match="No space"):
        _import(home, take_over=True)
    assert _enabled(home) == [False] * 4


def test_a_job_whose_workflow_is_broken_stays_with_cron(home, crontab):
    _import(home)
    home.workflow("report", home.read("workflows/report.yaml") + "typo: 1\n")
    assert not _import(home, take_over=True).lines[-1].taken_over
    assert crontab.read_bytes().endswith(b"\n* * * * * report\n")


def test_taking_over_from_a_copy_also_silences_the_installed_crontab(home, crontab):
    copy = home.root / "copy"
    copy.write_bytes(TABLE)
    _import(home, copy, take_over=True)
    assert copy.read_bytes() == crontab.read_bytes() != TABLE


def test_of_a_system_crontab_only_ones_own_jobs_are_taken(home, crontab):
    file = home.root / "system"
    file.write_text(f"@daily {getpass.getuser()} mine\n@daily someone-else theirs\n")
    mine, theirs = _import(home, file, system=True, take_over=True).lines
    assert loading.load(home.store, mine.workflow).run == "mine"
    assert theirs.notes == ['it runs as the user "someone-else"; import it as that user']
    assert file.read_text().splitlines()[1:] == ["@daily someone-else theirs"]
    assert crontab.read_bytes() == TABLE


def test_a_system_crontab_from_a_pipe_cannot_be_taken_over(home):
    home.px0("import", "crontab", "-", "--system", "--take-over", input="@daily root x\n", expect=5)
    assert list(home.store.workflows.iterdir()) == []


def test_px0s_own_line_is_never_imported(home, crontab):
    crontab.unlink()
    home.px0("daemon", "install")
    assert _import(home, take_over=True).lines == []


def test_bad_lines_are_named_and_the_rest_is_imported(home):
    done = home.px0(
        "import", "crontab", "-", input="@daily one\n0 25 * * * two\nCRON_TZ=Mars\n@daily three\n", expect=4
    )
    assert "stdin:2: not imported" in done.stdout
    assert "stdin:4: not imported: trigger.timezone" in done.stdout
    assert [file.name for file in home.store.workflows.iterdir()] == ["one.yaml"]
    assert "there is no file" in home.px0("import", "crontab", "missing", expect=3).stderr


_TEXT = st.text(st.sampled_from(list("a %\\'\"{}[]:#&*!|>~\t")) | st.characters(codec="utf-8"), max_size=15)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_TEXT, _TEXT, _TEXT)
def test_any_text_reaches_the_workflow_unchanged_or_is_refused(home, comment, value, command):
    file = home.root / "fuzzed"
    file.write_bytes(f"V={value}\n#{comment}\n@daily x{command}\n".encode())
    lines = {line.line: line for line in _import(home, file, dry_run=True).lines}
    for job in Crontab(file.read_bytes(), "").jobs:
        if text := lines[job.line].yaml:
            workflow = loading.parse([("x.yaml", text.encode())]).valid()
            assert (workflow.run, workflow.stdin) == (job.command, job.stdin)
            assert workflow.env.get("V") == job.variables.get("V")
        else:
            assert lines[job.line].notes
