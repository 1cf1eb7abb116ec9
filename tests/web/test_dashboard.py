import json
import re

import pytest
from playwright.sync_api import expect

from px0.masking import MASK
from tests.web.browsing import chromium

MARKUP = "<img src=x onerror=document.title='owned'><b id=made>bold</b>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, served):
    """Signed in. The test fails if the page throws, breaks its policy, or asks another server for anything."""
    faults, page = [], browser.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    (forwarder,) = served.home.store.state.glob("web/links/*")
    page.goto(forwarder.as_uri())
    expect(page.locator("h1")).to_have_text("Welcome to px0")
    page.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
    yield page
    page.context.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_create_see_it_fire_follow_its_log_and_pause(home, page):
    press(page, "Start")
    expect(page.locator("#pulse")).to_have_text("Ticking")
    page.keyboard.press("n")
    page.get_by_label("Name").fill("greet")
    page.get_by_label("When").fill("every 2s")
    expect(page.locator(".fires li")).to_have_count(5)
    page.get_by_label("Command").fill("echo first; until test -e go; do sleep 0.1; done; echo second")
    press(page, "Create")

    page.locator("tbody").get_by_role("link", name=re.compile("running|stuck")).click()
    log = page.get_by_label("Log", exact=True)
    expect(log).to_have_text("first\n")
    home.write("go", "")
    expect(log).to_have_text("first\nsecond\n")
    expect(page.locator(".verdict")).to_have_text("success")
    expect(page.locator(".story")).to_contain_text("by its schedule")

    page.get_by_role("link", name="Workflow", exact=True).click()
    press(page, "Pause")
    expect(page.locator(".pill.is-paused").first).to_be_visible()
    assert home.json("workflows", "list")[0]["state"] == "paused"


def test_run_cancel_rerun_and_delete(home, served, page):
    home.workflow("slow", "run: sleep 600")
    page.goto(f"{served.url}/#/workflows/slow")
    for start in ("Run now", "Rerun"):
        press(page, start)
        press(page, "Cancel")
        press(page, "Cancel run")
        expect(page.locator(".verdict")).to_have_text("cancelled")
    assert len(home.runs(status="cancelled")) == 2
    page.goto(f"{served.url}/#/workflows/slow")
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Welcome to px0")
    assert not home.read("workflows/slow.yaml")
    page.goto(f"{served.url}/#/workflows/slow")
    expect(page.locator("main")).to_contain_text("has been deleted")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.goto(f"{served.url}/#/workflows/never")
    expect(page.locator("h1")).to_have_text("Not found")


def test_a_refused_form_keeps_the_focus_and_is_mended_by_keyboard(page):
    page.keyboard.press("n")
    expect(page.get_by_label("Name")).to_be_focused()
    for text, tabs in (("no spaces", 2), ("manual", 5), ("true", 2)):
        page.keyboard.type(text)
        for _ in range(tabs):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("form .banner")).to_contain_text("cannot be an id")
    expect(page.get_by_role("button", name="Create")).to_be_focused()
    page.get_by_label("Name").fill("job")
    page.get_by_label("Command").press("Control+Enter")
    expect(page.locator("h1")).to_have_text("job")


def test_a_held_run_starts_with_no_daemon_and_its_progress_is_readable(home, served, page):
    home.workflow("job", "overlap: wait\nrun: until test -e go; do sleep 0.1; done; printf '1/2\\r2/2'")
    served.api("POST", "/workflows/job/run")
    page.goto(f"{served.url}/#/workflows/job")
    press(page, "Run now")
    expect(page.locator(".verdict")).to_have_text("held")
    home.write("go", "")
    expect(page.locator(".verdict")).to_have_text("success")
    expect(page.get_by_label("Log", exact=True)).to_have_js_property("textContent", "1/2\n2/2")


def test_job_output_and_file_content_stay_text(home, served, page):
    home.config("notify: {on_failure: none}")
    script = 'echo "$TEXT" | tee $PX0_SUMMARY_FILE; echo "$TEXT" >&2; exit 1'
    keys = {"description": MARKUP, "env": {"TEXT": MARKUP}, "run": script}
    home.workflow("<i id=made>", json.dumps(keys))
    path = "/workflows/%3Ci%20id%3Dmade%3E"
    run = served.api("POST", f"{path}/run", wait=60)
    for address, part in (
        ("/runs", "tbody"),
        ("/", "a.name"),
        (path, "pre"),
        (f"{path}/edit", "textarea"),
        (f"/runs/{run['id']}", "pre.log"),
    ):
        page.goto(f"{served.url}/#{address}")
        expect(page.locator(part)).to_contain_text(MARKUP)
        assert page.locator("#made, main img").count() == 0


def test_the_editor_checks_as_one_types_keeps_secrets_and_never_overwrites_an_edit(home, served, page):
    original = "env:\n  API_TOKEN: s3cret-0123456789\nrun: 'true'\n"
    file = home.workflow("job", original)
    page.goto(f"{served.url}/#/workflows/job/edit")
    editor, shown = page.get_by_label("YAML"), original.replace("s3cret-0123456789", MASK)
    expect(editor).to_have_value(shown)
    editor.fill(shown + "trigger: {schedule: '0 25 * * *'}\n")
    expect(page.locator(".problem")).to_contain_text(re.compile("Line 4.*hour 25"))
    addition = "trigger: {schedule: '0 5 * * *'}\n"
    editor.fill(shown + addition)
    expect(page.locator(".fires li").first).to_be_visible()

    file.write_text(original + "# by hand\n")
    press(page, "Save")
    expect(page.locator("pre")).to_contain_text("# by hand")
    assert file.read_text() == original + "# by hand\n"
    expect(editor).to_have_value(shown + addition)

    press(page, "Use the file's text")
    editor.fill(editor.input_value() + addition)
    page.keyboard.press("Control+s")
    expect(page.locator("h1")).to_have_text("job")
    assert file.read_text() == original + "# by hand\n" + addition


def test_search_tags_and_pages_by_keyboard_at_phone_width(home, page):
    for number in range(30):
        home.workflow(f"job{number:02}", f"tags: [{'odd' if number % 2 else 'even'}]\nrun: 'true'")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    names = page.locator("a.name")
    expect(names).to_have_count(25)
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 360
    press(page, "Next")
    expect(names).to_have_count(5)
    page.get_by_label("Tag").select_option("odd")
    expect(names).to_have_count(15)
    page.keyboard.press("/")
    page.keyboard.type("job1")
    expect(names).to_have_count(5)
    for key in ("Escape", "j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("job13")


def test_a_used_link_lets_no_second_browser_in(browser, served, page):
    assert "code" not in page.url
    with browser.new_context() as context:
        other = context.new_page()
        other.goto(served.greeting["link"])
        expect(other.locator("main")).to_contain_text("has been used")
