"""Every face with 1,000,000 records against 100. The two take turns, as the machine's speed drifts."""

import operator
import shutil
import statistics
from functools import partial

from tests.bench import measure, stores
from tests.bench.measure import px0, report
from tests.web.browsing import chromium
from tests.web.serving import Served

VERBS = (
    "list",
    "list --json",
    "list --failed",
    "list --since 7d",
    "list --workflow job0",
    "show job0",
    "why job0",
)
LISTS = ("/runs", "/runs?workflow=job0&limit=10", "/workflows", "/status", "/runs/job0")
PAGES = {"/": ".lane a.name", "/runs": "tr.opens", "/workflows/job0": "tr.opens", "/runs/job0": ".story"}
"""Each with what shows that it is drawn."""

_UNTIL_PAINTED = """drawn => new Promise(function look(done) {
    const tell = () => done(performance.now());
    requestAnimationFrame(() => (document.querySelector(drawn) ? setTimeout(tell) : look(done)));
})"""


def worst(pairs, turns, seconds=lambda action: measure.timed(action, 1)):
    return max(
        statistics.median(seconds(large) / seconds(small) for _ in range(turns)) for small, large in pairs
    )


def load(page, url, drawn):
    """Seconds by the page's own clock, from the start of its navigation."""
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    return page.evaluate(_UNTIL_PAINTED, drawn) / 1000


def dashboard(servers):
    with chromium() as browser:
        tabs = {served.url: browser.new_page() for served in servers}
        for served in servers:
            load(tabs[served.url], served.greeting["link"], PAGES["/"])
        pairs = [
            [partial(load, tab, f"{url}/#{path}", drawn) for url, tab in tabs.items()]
            for path, drawn in PAGES.items()
        ]
        ratio = worst(pairs, 15, operator.call)
        report("Dashboard pages until Chromium has painted them, likewise", ratio, "x", "1.5 x")
        took = statistics.median(pairs[0][1]() for _ in range(7))
        report("The first view, with 1,000,000 records", took, "ms", "")


def run():
    with stores.fresh_home() as few, stores.fresh_home() as many:
        for home, count in ((few, 100), (many, 1_000_000)):
            stores.add_workflows(home, 10)
            stores.add_runs(home, count, 10)
        commands = [[px0(home, "runs", *verb.split()) for home in (few, many)] for verb in VERBS]
        report("`runs` commands, 1,000,000 records against 100 (worst)", worst(commands, 5), "x", "1.5 x")
        with Served(few) as small, Served(many) as large:

            def requests(*paths):
                return [
                    [partial(served.get, f"/api/v1{path}") for served in (small, large)] for path in paths
                ]

            report("REST lists, likewise", worst(requests(*LISTS), 21), "x", "1.5 x")
            if shutil.which("chromium"):
                dashboard((small, large))
            label = "The first view's request alone, which draws 3,333 runs against 1"
            report(label, worst(requests("/timeline"), 21), "x", "")
