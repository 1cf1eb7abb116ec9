import gzip

import pytest

from px0.errors import Px0Error
from px0.tools import web
from px0.tools.model import WebArgs
from px0.tools.protocol import Visit
from tests.support.servers import Recorder


@pytest.fixture
def server(home):
    with Recorder() as recorder:
        yield recorder


def rss(*numbers):
    entries = "".join(
        f"<item><guid>id-{n}</guid><title>Caf&#233; {n}</title><link>/{n}</link>"
        "<pubDate>Fri, 01 Jan 2027 10:00:00 +0100</pubDate></item>"
        for n in numbers
    )
    return f'<rss version="2.0"><channel><title>News</title>{entries}</channel></rss>'


def test_a_feed_fires_on_its_new_entry_and_an_error_page_changes_nothing(watched, server):
    watched.define(f"{{watch: {{tool: feed.read, args: {{url: '{server.url}/feed'}}}}}}")
    server.reply(200, rss(1), {"Last-Modified": "Fri, 01 Jan 2027 09:00:00 GMT"})
    server.reply(200, "<html><body>Sign in to this network</body></html>")
    server.reply(200, rss(2, 1))
    assert watched.poll() == watched.poll() == []
    assert "RSS or Atom" in watched.column("error")
    (entry,) = watched.poll()
    assert (entry["id"], entry["title"], entry["link"]) == ("id-2", "Café 2", f"{server.url}/2")
    assert entry["published"] == "2027-01-01T09:00:00+00:00"
    assert server.requests[2].headers["If-Modified-Since"] == "Fri, 01 Jan 2027 09:00:00 GMT"


def test_a_feed_with_no_entries_yet_is_empty_and_not_broken(server):
    server.reply(200, rss())
    assert web.feed(WebArgs(url=server.url), Visit("", [], {})) == []


@pytest.mark.parametrize(
    "part",
    [
        "<title>Outage {}</title>",
        "<title>Outage</title><pubDate>{} Jan 2027</pubDate>",
        "<title>Outage {}</title><pubDate>1 Jan 2027</pubDate>",
    ],
)
def test_entries_with_no_id_and_one_link_are_told_apart(server, part):
    entries = "".join(f"<item>{part.format(day)}<link>/status</link></item>" for day in (1, 2))
    server.reply(200, rss().replace("</channel>", f"{entries}</channel>"))
    assert len({entry["id"] for entry in web.feed(WebArgs(url=server.url), Visit("", [], {}))}) == 2


def test_an_entry_with_no_id_and_a_link_of_its_own_may_change_its_title(server):
    for title in ("Teh post", "The post"):
        entry = f"<item><title>{title}</title><link>/1</link><pubDate>1 Jan 2027</pubDate></item>"
        server.reply(200, rss().replace("</channel>", f"{entry}</channel>"))
    (before,), (after,) = (web.feed(WebArgs(url=server.url), Visit("", [], {})) for _ in range(2))
    assert before["id"] == after["id"]


def test_a_feed_that_is_cut_short_fails_and_one_that_is_only_sloppy_does_not(server):
    server.reply(200, rss(1, 2).rpartition("<link>")[0])
    server.reply(200, rss(1).replace("News", "R & D"))
    with pytest.raises(Px0Error, match="cut short"):
        web.feed(WebArgs(url=server.url), Visit("", [], {}))
    assert len(web.feed(WebArgs(url=server.url), Visit("", [], {}))) == 1


def test_a_title_in_html_is_given_as_text(server):
    entry = '<entry><id>1</id><title type="html">A &amp;amp; B</title></entry>'
    server.reply(200, f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>')
    assert web.feed(WebArgs(url=server.url), Visit("", [], {}))[0]["title"] == "A & B"


def test_headers_take_variables_and_stay_behind_on_a_redirect_elsewhere(server, monkeypatch):
    args = WebArgs(url=server.url, headers={"X-Api-Key": "${API_KEY}"})
    with pytest.raises(Px0Error, match="needs the variable API_KEY"):
        web.get(args, Visit("", [], {}))
    monkeypatch.setenv("API_KEY", "open-sesame")
    with Recorder(lambda _: (200, {"rows": [1]})) as other:
        server.reply(302, b"", {"Location": other.url})
        assert web.get(args, Visit("", [], {})) == {"rows": [1]}
    assert [r.headers["X-Api-Key"] for r in server.requests + other.requests] == ["open-sesame", None]


def test_an_error_names_the_host_but_not_the_rest_of_the_url(server):
    server.reply(500)
    with pytest.raises(Px0Error, match=r"^127.0.0.1 answered 500 Internal Server Error$"):
        web.get(WebArgs(url=f"{server.url}/private-path"), Visit("", [], {}))


def test_an_answer_that_unpacks_past_16_mib_is_refused(home, server):
    server.reply(200, gzip.compress(b"x" * (17 << 20)), {"Content-Encoding": "gzip"})
    assert "limit of 16 MiB" in home.px0("tools", "call", "http.get", f"url={server.url}", expect=1).stderr
