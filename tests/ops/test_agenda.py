import vobject

from px0.ops import agenda, controls, ical, workflows


def coming(home, **options):
    with home.access() as access:
        return agenda.agenda(access, **options)


def test_the_agenda_marks_hours_and_clock_changes(home):
    trigger = "trigger: {schedule: 30 2 * * *, timezone: Europe/Berlin}"
    home.workflow("a", f"run: x\n{trigger}\nwhen: {{hours: 09:00-17:00}}")
    year = coming(home, days=366, each=400)
    assert {fire.skipped for fire in year.fires} == {"hours"}
    assert {change.shift for change in year.clock_changes} == {3600, -3600}
    assert 2 <= sum(fire.clock_change for fire in year.fires) <= 3


def test_the_agenda_marks_what_each_gate_will_stop(home):
    more = {
        "spaced": "when: {not_before: 90m}",
        "paused": "enabled: false",
        "elsewhere": "when: {hosts: another-machine}",
        "skipped": "",
        "broken": "oops: 1",
    }
    for name, line in more.items():
        home.workflow(name, f"run: x\ntrigger: {{every: 1h}}\n{line}\n")
    home.workflow("once", "run: x\ntrigger: {every: 1h, once: true}\n")
    with home.access() as access:
        controls.skip(access, "skipped", 2)
    shown = coming(home, each=3)
    marks = {name: [f.skipped for f in shown.fires if f.workflow == name] for name in (*more, "once")}
    assert marks == {
        "spaced": [None, "not_before", None],
        "paused": ["paused"] * 3,
        "elsewhere": ["hosts"] * 3,
        "skipped": ["skip", "skip", None],
        "broken": [],
        "once": [None],
    }
    assert "broken" in shown.left_out[-1]


def test_a_limit_keeps_the_earliest_fires_of_all_workflows(home):
    for day in range(1, 21):
        home.workflow(f"d{day}", f"run: x\ntags: t{day % 2}\ntrigger: {{schedule: 0 0 {day} * *}}\n")
    with home.access() as access:
        expected = sorted((workflows.next_fires(access, f"d{day}")[0], f"d{day}") for day in range(1, 21, 2))
    shown = coming(home, days=60, limit=4, tag="t1")
    assert [(fire.due_at, fire.workflow) for fire in shown.fires] == expected[:4]
    assert shown.end == expected[4][0]


def test_the_calendar_parses_marks_a_skip_and_hides_secrets(home):
    text = "a, b; é\\ " * 20
    home.workflow(
        "a", f"description: {text}abcdefgh123\nrun: x\nenv: {{TOKEN: abcdefgh123}}\ntrigger: {{every: 1h}}"
    )
    home.workflow("paused", "run: x\ntrigger: {every: 1h}\nenabled: false\n")
    with home.access() as access:
        controls.skip(access, "a")
        file = ical.calendar(access, each=2)
    first, second = vobject.readOne(file.ical).vevent_list
    assert (first.status.value, second.status.value) == ("CANCELLED", "CONFIRMED")
    assert (second.dtstart.value - first.dtstart.value).total_seconds() == 3600
    assert second.description.value == f"{text}********\nevery 1h"
    assert first.uid.value != second.uid.value
    assert file.left_out
