from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from px0.errors import Px0Error, RefusedError
from px0.installers.cronimport import jobs
from px0.installers.cronimport.lines import Crontab
from px0.installers.cronimport.times import NeverFiresError, translate
from px0.installers.shellwords import programs_of
from px0.triggers.cron import normalise
from px0.workflow import folder

PLAIN = '# Café report\nGREETING="hi there"\n\n# Weekly\n5 4 * * mon,fri echo "$GREETING" é%in\n'


def _meaning(content):
    table = Crontab(content, "tab")
    assert table.mistakes == []
    return [(normalise(j.when), j.command, j.stdin, j.variables, j.comment) for j in table.jobs]


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")),
        *(
            PLAIN.replace(*change).encode()
            for change in [
                ("\n", "\r\n"),
                ("\n", "\r"),
                ("\n", " \t\n   "),
                (" * * ", "\t*  *\u00a0"),
                ("mon,fri", "MON,Friday"),
                ("=", " = "),
                ("5 4", "05 04"),
            ]
        ),
        PLAIN.rstrip().encode(),
        PLAIN.encode().replace("Café".encode(), "Café".encode("latin-1")),
    ],
)
def test_a_crontab_means_the_same_however_it_was_saved(content):
    assert _meaning(content) == [
        ("5 4 * * 1,5", 'echo "$GREETING" é', "in\n", {"GREETING": "hi there"}, "Weekly")
    ]
    table = Crontab(content, "tab")
    assert Crontab(table.without({table.jobs[0].fingerprint: "echo"}), "tab").jobs == []


@pytest.mark.parametrize(
    ("above", "comment"),
    [
        ("# Two\n#   lines", "Two lines"),
        ("# A preamble\n#\n# m h  dom mon dow   command", None),
        ("# Of the old job\n#0 3 * * * old", None),
        ("# Far away\n", None),
        ("#########\n## Backup ##", "Backup"),
        ("# |  |  |  |  .---- day of week\n# *  *  *  *  * command", None),
        ("# END px0", None),
        ("# 5 minutes past each hour, every day", "5 minutes past each hour, every day"),
    ],
)
def test_only_prose_right_above_a_job_describes_it(above, comment):
    assert Crontab(f"{above}\n@daily x".encode(), "tab").jobs[0].comment == comment


@pytest.mark.parametrize(
    ("when", "schedule", "is_noted"),
    [
        ("*/90 * * * *", "0 * * * *", True),
        ("*/90 3 * * *", "*/60 3 * * *", True),
        ("0 */48 * * *", "0 */24 * * *", True),
        ("10-20/100 3 * * *", "10 3 * * *", True),
        ("0 1,22-2 * * *", "0 1 * * *", True),
        ("0 0 1 * fri-mon", "0 0 1 * *", True),
        ("0 0 * * 5#3", "0 0 * * 5", True),
        ("0 0 * * 5-7", "0 0 * * 0,5,6", False),
        ("0 0 * * 1-7/2", "0 0 * * 0,1,3,5", False),
        ("0 0 * * 0-7", "0 0 * * *", False),
        ("0 5-5 * * *", "0 5 * * *", False),
        ("-0 0 * JAN Sun", "0 0 * 1 0", False),
        ("@weekly", "0 0 * * 0", False),
    ],
)
def test_a_schedule_becomes_what_cron_really_does(when, schedule, is_noted):
    translation = translate(when)
    assert (normalise(translation.schedule), bool(translation.notes)) == (normalise(schedule), is_noted)


@pytest.mark.parametrize("when", ["0 0 30 2 *", "0 22-2 * * *", "0 0 * * sat-sun", "0 0 */2 * fri-mon"])
def test_a_line_that_cron_never_runs_gets_no_schedule(when):
    with pytest.raises(NeverFiresError):
        translate(when)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"0 25 * * * x", "hour 25"),
        (b"0 3 * * /bin/x y", "day of week"),
        (b"0 3 * * *", "and a command"),
        (b"1, 15 * * * * x", "minute"),
        (b"*/0 * * * * x", "step of 0"),
        ("0 3 * * 1–5 x".encode(), "U+2013"),
        (b"0 0 12 * * * x", "not six"),
        (b"0 0 * * * root cd /", "--system"),
        (b"@dialy x", "@daily"),
        (b"\x1b[32m@daily x", "colour codes"),
        (b"export A=1", "NAME=value"),
        (b'A="b" # c', "own line"),
        (b"  --continued", "starts with #"),
        (b"@daily echo caf\xe9", "UTF-8"),
    ],
)
def test_a_mistake_is_named(line, cause):
    table = Crontab(line, "tab")
    causes = [mistake.cause for mistake in table.mistakes]
    for job in table.jobs:
        with pytest.raises(ValueError) as raised:  # noqa: PT011 - the cause is checked below
            jobs.convert(job)
        causes.append(str(raised.value))
    assert cause in causes[0]


@pytest.mark.parametrize(
    "content",
    [
        b"#" * 300_000,
        b"@daily x\n" * 2001,
        b"".join(b"V%d=1\n" % n for n in range(101)),
        b"V=" + b"x" * 20_000,
    ],
    ids=["size", "jobs", "variables", "values"],
)
def test_past_a_limit_it_is_refused(content):
    with pytest.raises(RefusedError, match="limit"):
        Crontab(content, "tab")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cd /srv && nice -n 10 python3 manage_db.py >>log 2>&1", "manage-db"),
        ("sleep 30; A=1 /usr/bin/flock -n /tmp/a.lock ~/bin/Sync.sh", "sync"),
        ("echo hi", "echo"),
        ("'unclosed", "job"),
    ],
)
def test_a_workflow_is_named_after_what_it_runs(command, name):
    assert jobs.name_for(Crontab(f"@daily {command}".encode(), "tab").jobs[0]) == name


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("A=1 one 'a; b' | two >out 2>&1 && three <in; echo x", ["one", "two", "three"]),
        ("if one; then\n  # it's a remark\n  two \\\n more # and this\nfi", ["one", "two"]),
        ("for x in a b; do one $x; done", ["one"]),
        ("one $(two x) three; V=$(four) five", ["one", "five"]),
        ("$HOME/a; ./b; cd x; ./c; $d; e", ["~/a", "./b", "e"]),
        ("one; . ./env; two", ["one"]),
        ("command -v one && one", []),
        ("cat <<END\nno command\nEND", ["cat"]),
        ("f() { one; }; f", []),
        ("MYPATH=1 one", ["one"]),
        (["bash", "-c", "one"], ["bash", "one"]),
    ],
)
def test_the_programs_of_a_command_are_found_or_left_out_but_never_invented(command, programs):
    assert list(programs_of(command)) == programs


_FIELD = st.lists(
    st.sampled_from([*"*/-,0157#~L?", "59", "90", "mon", "dec", "9" * 30, "²"]), min_size=1, max_size=4
)
_TIMES = st.lists(st.just("*") | _FIELD.map("".join), min_size=5, max_size=5).map(" ".join)
_REST = st.text(
    st.sampled_from(list("ab %\\'\"$(){}<>|&;=#~/.\t-n")) | st.characters(codec="utf-8"), max_size=20
)
_LINE = st.tuples(_TIMES | st.sampled_from(["@reboot", "@daily", "#", "SHELL=", "CRON_TZ=", "A="]), _REST)
_TEXT = st.lists(_LINE.map(" ".join), max_size=5).map("\n".join).map(str.encode)


@settings(max_examples=300)
@given(_TEXT | st.binary(max_size=40), st.booleans())
def test_any_content_gives_workflows_or_a_clear_error(content, system):
    with suppress(Px0Error):
        table = Crontab(content, "tab", system=system)
        assert table.without({}) == content
        for job in table.jobs:
            assert folder.id_of(f"{jobs.name_for(job)}.yaml")
            assert all(programs_of(job.command))
            try:
                keys = jobs.convert(job).keys
            except ValueError as error:
                cause = str(error)
                assert not any(word in cause for word in ("unpack", "literal", "zip()"))
            else:
                assert keys["trigger"].get("on_start") or normalise(keys["trigger"]["schedule"])
