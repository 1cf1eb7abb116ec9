import stat

import pytest
import yaml

from px0.brain import addresses, documents, fetching, library, videos
from px0.brain.addresses import Kind
from px0.errors import NotFoundError, Px0Error, UsageError

ARTICLE = """<html><head><title>Keeping bees</title><meta property="article:published_time" content="2025-05-04">
</head><body><nav><a href="/">Menu</a></nav><article><h1>Keeping bees</h1><p>{0}</p><h2>Winter</h2>
<p>Feed the hive fondant à Noël. {0}</p></article><script>tracker()</script></body></html>""".format(
    "Bees need a dry home, out of the wind, and water within easy reach. " * 6
)


def pdf(text):
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        "<</Title(Tide tables)/CreationDate(D:20240102030405Z)>>",
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}xref\n0 7\n{table}trailer\n<</Size 7/Root 1 0 R/Info 6 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def front_matter(home, added):
    return yaml.safe_load(home.read(f"brain/{added.path}").split("---\n")[1])


def test_a_web_page_becomes_a_note_that_is_found_at_once(brain, home, site):
    brain.reindex()
    url = site.put("/bees", ARTICLE.encode("latin-1"), "text/html; charset=iso-8859-1")
    added = brain.add(f"{url}#top")
    assert added.path == "ingested/keeping-bees.md"
    assert (
        front_matter(home, added).items()
        >= {"title": "Keeping bees", "source": url, "date": "2025-05-04"}.items()
    )
    [passage] = brain.search("fondant noel")
    assert passage.heading == "Winter"
    assert brain.search("menu tracker") == []


def test_a_pdf_is_read_from_disk_or_from_a_url(brain, home, site):
    (home.root / "tides.pdf").write_bytes(pdf("Spring tides follow the moon"))
    assert home.px0("brain", "add", "tides.pdf").stdout == "Added: ingested/tide-tables.md\n"
    added = brain.add(site.put("/get", pdf("Neap tides are weak"), "application/octet-stream"))
    assert front_matter(home, added)["date"] == "2024-01-02"
    assert [(p.path, p.heading) for p in brain.search("neap")] == [("ingested/tide-tables-2.md", "Page 1")]


def test_a_video_is_fetched_now_and_only_once(brain, site):
    url = site.video("talk", "Quokkas smile.")
    added = brain.add(url)
    assert brain.paths("quokka") == [added.path]
    assert brain.add(url, "video").status == "unchanged"
    assert site.hits["/talk.vtt"] == 1


def test_a_page_that_was_kept_does_not_pass_for_its_video(brain, site):
    article = "".join(f"<p>Paragraph {number} says much about the talk below.</p>" for number in range(60))
    site.video("talk", "spoken words")
    url = site.put("/talk", f"<html><title>Talk</title><body>{article}{site.player('talk')}</body></html>")
    assert [brain.add(url).status, brain.add(url, "video").status, brain.add(url).status] == [
        "added",
        "added",
        "unchanged",
    ]


def test_no_file_is_ever_overwritten(brain, home):
    mine = home.write("brain/ingested/plan.md", "mine")
    (mine.parent / "plan-2.md").symlink_to(home.root / "elsewhere")
    source = home.write("plan.txt", "first")
    assert brain.add(str(source)).path == "ingested/plan-3.md"
    assert brain.add(str(source)).status == "unchanged"
    source.write_text("second")
    assert brain.add(str(source)).path == "ingested/plan-4.md"
    assert brain.add(str(mine)).status == "unchanged"
    assert (mine.read_text(), (home.root / "elsewhere").exists()) == ("mine", False)
    assert stat.S_IMODE((mine.parent / "plan-3.md").stat().st_mode) == 0o600


def test_a_title_stays_text(brain, home):
    added = brain.add(str(home.write("a.txt", "owl")), title='../../x: "y"\n---\nsource: z\x85')
    assert added.path == "ingested/x-y-source-z.md"
    assert front_matter(home, added)["title"] == '../../x: "y" --- source: z'
    assert brain.search("owl")[0].heading == '../../x: "y" --- source: z'


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("..", "note"),
        ("", "note"),
        (".git/-rf *", "git-rf"),
        ("Café ตลาดน้ำ", "café-ตลาดน้ำ"),
        ("猫" * 200, "猫" * 33),
    ],
)
def test_file_names_are_safe(title, name):
    assert library.file_name(title) == name


def test_what_cannot_be_added_is_refused_with_the_reason(brain, home, site):
    (home.root / "latin").write_bytes(b"caf\xe9")
    (home.root / "binary").write_bytes(b"\0\1")
    (home.root / "bad.pdf").write_bytes(b"%PDF-1.4 rubbish")
    for source, error, reason in (
        ("ftp://127.0.0.1/a", UsageError, "must be http"),
        ("http://[oops/", UsageError, "must be http"),
        (home.root / "none", NotFoundError, "no file"),
        (home.root, UsageError, "is a folder"),
        (home.root / "binary", Px0Error, "UTF-8 text"),
        (home.root / "latin", Px0Error, "lose letters"),
        (home.root / "bad.pdf", Px0Error, "not a readable PDF"),
        (f"{site.url}/none", Px0Error, "answered 404"),
        (site.put("/scan", pdf(""), "application/pdf"), Px0Error, "no text"),
    ):
        with pytest.raises(error, match=reason):
            brain.add(str(source))
    assert not (home.path / "brain").exists()


def test_downloads_stop_at_the_size_limit(home, site, monkeypatch):
    monkeypatch.setattr(fetching, "LARGEST_DOWNLOAD", 10_000)
    monkeypatch.setattr(documents, "LARGEST_DOWNLOAD", 10_000)
    with pytest.raises(Px0Error, match="larger than the limit"):
        documents.read_url(site.put("/big", "x" * 20_000))
    with pytest.raises(Px0Error, match="larger than the limit"):
        videos.read(site.video("long", "word " * 4000), None)


@pytest.mark.parametrize(
    ("url", "kind", "canonical"),
    [
        ("https://youtu.be/abcdefghijk?t=3", Kind.VIDEO, "watch?v=abcdefghijk"),
        ("https://m.youtube.com/shorts/abcdefghijk", Kind.VIDEO, "watch?v=abcdefghijk"),
        ("https://youtube.com/watch?list=PL1&v=abcdefghijk", Kind.VIDEO, "watch?v=abcdefghijk"),
        ("https://youtube.com/playlist?list=PL1&si=x", Kind.PLAYLIST, "playlist?list=PL1"),
        ("https://www.youtube.com/@name/videos", Kind.PLAYLIST, "@name/videos"),
    ],
)
def test_youtube_addresses_are_told_apart_and_spelt_one_way(url, kind, canonical):
    assert addresses.kind_of(url) is kind
    assert addresses.canonical(url, kind) == f"https://www.youtube.com/{canonical}"
