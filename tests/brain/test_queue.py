import subprocess
import sys

import pytest

from px0.brain import fetching, indexfile, queue
from px0.config import Config
from px0.errors import NotFoundError, Px0Error
from tests.support.home import until


def drain(home):
    return queue.drain(home.store, Config())


def ingested(home):
    return sorted(path.name for path in home.path.glob("brain/ingested/*"))


def test_a_playlist_is_drained_past_a_broken_entry_which_is_set_aside_and_retried(brain, home, site):
    (home.root / "user/yt-dlp.conf").write_text("--no-such-option")
    site.video("one", "Quokkas smile &amp; wave.")
    site.video("three", "Wombats dig.")
    assert drain(home) is None
    assert home.json("brain", "add", site.playlist("one", "broken", "three"))["status"] == "queued"
    assert ingested(home) == []

    assert drain(home).startswith("2 fetched, 1 failed, 1 still queued (Talk broken: ")
    assert ingested(home) == ["talk-one.md", "talk-three.md"]
    note = home.read("brain/ingested/talk-one.md")
    assert note.startswith(f'---\ntitle: "Talk one"\nsource: "{site.url}/one"\ndate: "2026-03-03"\n')
    assert note.endswith("# Talk one\n\n[0:01] Quokkas smile & wave.\n")
    assert brain.paths("wombat") == ["ingested/talk-three.md"]

    drain(home)
    assert "1 set aside" in drain(home)
    assert drain(home) is None
    [job] = home.json("brain", "queue")
    assert (job["state"], job["videos"], job["fetched"]) == ("set_aside", 3, 2)
    assert "404" in job["reason"]
    assert f"{site.url}/broken (set_aside, attempts: 3)" in home.px0("brain", "queue").stdout

    site.video("broken", "Mended.")
    home.px0("brain", "queue", "--retry", job["id"][:6])
    assert drain(home) == "1 fetched"
    assert brain.list_queue() == []
    assert [site.hits[path] for path in ("/one", "/one.vtt", "/three", "/three.vtt")] == [1] * 4
    assert not [path for path in site.hits if path.endswith(".mp4")]


def test_a_killed_drain_resumes_without_the_state_or_the_index_and_fetches_nothing_twice(brain, home, site):
    for name in ("one", "two", "three"):
        site.video(name, name)
    brain.add(site.playlist("one", "two"), "playlist")
    site.hanging.add("/two")
    script = "import px0.brain.queue as q; q.drain(q.Store.locate(), q.Config())"
    with subprocess.Popen([sys.executable, "-c", script]) as night:
        until(lambda: site.hits["/two"])
        night.kill()
    site.hanging.clear()
    for path in (*home.store.state.glob("state.db*"), indexfile.path_of(home.store)):
        path.unlink()
    assert drain(home) == "1 fetched"

    (home.path / "brain/ingested/talk-one.md").unlink()
    brain.add(site.playlist("one", "two", "three"), "playlist")
    assert drain(home) == "1 fetched"
    assert ingested(home) == ["talk-three.md", "talk-two.md"]

    brain.remove(brain.list_queue(finished=True)[0].id)
    brain.add(site.playlist("two", "three", path="/other"), "playlist")
    assert drain(home) == "0 fetched, 2 already there"
    assert [site.hits[f"/{name}.vtt"] for name in ("one", "two", "three")] == [1, 1, 1]


def test_a_hanging_video_costs_only_itself(brain, home, site, monkeypatch):
    def hurry_once_it_hangs(reader, source, item):
        monkeypatch.setattr(fetching, "TIME_LIMIT", 1 if source.endswith("slow") else 120)
        return fetch(reader, source, item)

    fetch = fetching.fetch
    monkeypatch.setattr(fetching, "fetch", hurry_once_it_hangs)
    site.hanging.add("/slow")
    site.video("good", "Fine.")
    brain.add(site.playlist("slow", "good"), "playlist")
    assert "longer than the limit of 1s" in drain(home)
    assert ingested(home) == ["talk-good.md"]


def test_a_job_that_yields_nothing_fails_the_step_and_is_set_aside_with_its_reason(brain, home, site):
    url = site.url.replace("//", "//me:hunter2@") + "/gone?token=0123456789abcdef"
    assert brain.add(url, "playlist").source == f"{site.url}/gone?token=********"
    for _ in range(3):
        with pytest.raises(Px0Error, match="404") as failure:
            drain(home)
    assert drain(home) is None
    [job] = brain.list_queue()
    assert (job.state, job.failures[0].attempts) == ("set_aside", 3)
    assert "404" in job.reason
    assert not [secret for secret in ("hunter2", "0123456789abcdef") if secret in f"{job} {failure.value}"]


def test_a_page_of_several_videos_gives_a_note_for_each(brain, home, site):
    site.video("a", "Alpha.")
    site.video("b", "Beta.")
    url = site.put(
        "/both", f"<html><title>Both</title><body>{site.player('a')}{site.player('b')}</body></html>"
    )
    brain.add(url, "playlist")
    assert drain(home) == "2 fetched"
    assert brain.paths("alpha") + brain.paths("beta") == ["ingested/both-1.md", "ingested/both-2.md"]


def test_what_the_night_has_no_time_for_stays_queued(brain, home, site, monkeypatch):
    monkeypatch.setattr(queue, "TIME_BUDGET", 0)
    brain.add(site.playlist("one"), "playlist")
    brain.add(site.playlist("one"), "playlist")
    assert drain(home) == "0 fetched, 1 still queued"
    assert not site.hits


def test_an_unknown_job_and_a_damaged_queue_are_named(brain, home):
    with pytest.raises(NotFoundError, match="names no jobs"):
        brain.retry("abc")
    home.write(".state/ingest-queue.json", "[{")
    with pytest.raises(Px0Error, match=r"ingest-queue\.json: the ingest queue is damaged"):
        drain(home)
