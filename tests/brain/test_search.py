import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from px0.brain import passages, ranking
from px0.errors import UsageError

NOTES = {
    "backups": "# Backups\n\nRotate the encryption keys every spring. Don't email bob@example.org.",
    "cafe": "Crème brûlée at the Café Müller in Łódź, on the Straße ❤️lovely. Acme™ sells C++ books.",
    "plain": "My resume lists one battery.",
    "logic": "This gate is NOT near that one.",
    "chinese": "我们每天晚上备份数据库到猫的服务器。",
    "japanese": "東京タワーでラーメンを食べました。ｶﾞｲﾄﾞ",
    "thai": "วันนี้ฉันไปตลาดซื้อผลไม้",
    "korean": "서울에서 회의가 있습니다",
    "hindi": "मुझे किताब पसंद है",
    "russian": "Ёлка стоит в Москве",
}


@pytest.fixture
def notes(home):
    for name, text in NOTES.items():
        home.write(f"brain/{name}.md", text)


def test_text_is_taken_as_people_type_it(brain, notes):
    cases = {
        "backups": ["key", "rotating", 'keys" (spring*', "-keys", "text:keys", "bob@example.org", "don’t email",
                    "How often should I rotate my encryption key?", "keys AND spring", "NEAR(keys spring)"],
        "cafe": ["creme brulee", "CAFÉS", "cafe\u0301", "lodz", "strasse", "lovely", "acme", "c++"],
        "plain": ["résumé", "batteries"],
        "logic": ["NOT", "NEAR"],
        "chinese": ["备份", "数据库", "猫", "器", "如何备份数据库？"],
        "japanese": ["東京", "ラーメン", "ガイド", "ラーメンはどこで食べますか"],
        "thai": ["ตลาด", "ผลไม้"],
        "korean": ["서울", "회의"],
        "hindi": ["किताब"],
        "russian": ["елка", "МОСКВЕ"],
    }  # fmt: skip
    found = {text: brain.paths(text)[:1] for texts in cases.values() for text in texts}
    assert found == {text: [f"{name}.md"] for name, texts in cases.items() for text in texts}


def test_what_is_in_no_note_finds_nothing(brain, notes):
    for text in ("", " ", '"', "*", "?!", "\0", "\udcff", "zebra", "what is the zebra", "据数", "कातिब"):
        assert brain.search(text) == []


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text() | st.text('"()*:^{}+-, ANDORET猫é\u0301ั'))
def test_no_text_is_an_error(brain, notes, text):
    assert "backups.md" in brain.paths(f"encryption rotate spring {text}")


def test_headings_titles_and_file_names_count_more_than_the_body(brain, home, notes):
    home.write("brain/a.md", "# Diary\n\nWe spoke of compost once.")
    home.write("brain/b.md", "# Garden\n\n## Compost\n\nTurn it weekly.")
    home.write("brain/c.md", "---\ntitle: Compost heaps\n---\n## Size\n\nA metre across.")
    home.write("brain/compost.md", "")
    found = brain.search("compost")
    assert [passage.path for passage in found][3:] == ["a.md"]
    assert ("Compost", "Turn it weekly.") in [(passage.heading, passage.text) for passage in found]
    assert [passage.score for passage in found] == sorted((p.score for p in found), reverse=True)
    assert brain.paths("garden weekly") == ["b.md"]


def test_partial_matches_come_back_only_if_no_passage_has_every_word(brain, home, notes):
    home.write("brain/one.md", "apples only here")
    home.write("brain/two.md", "apples with pears")
    assert brain.paths("apples pears") == ["two.md"]
    assert brain.paths("apples pears quinces") == ["two.md", "one.md"]


def test_words_side_by_side_beat_words_apart(brain, home, notes):
    home.write("brain/a.md", "red cars and wine")
    home.write("brain/b.md", "cars and red wine")
    assert brain.paths("red wine") == ["b.md", "a.md"]


def test_one_long_note_does_not_fill_the_answer(brain, home, notes):
    home.write("brain/long.md", "".join(f"## Part {n}\n\nOwls hunt owls.\n\n" for n in range(30)))
    home.write("brain/short.md", "Owls hunt mice at night.")
    assert "short.md" in brain.paths("owls")


def test_among_too_many_matches_headings_and_rare_words_are_still_found(brain, home, monkeypatch):
    monkeypatch.setattr(ranking, "MOST_SCORED", 10)
    monkeypatch.setattr(ranking, "_SAMPLE", 3)
    home.write("brain/heading.md", "# Meeting\n\nHow to hold one.")
    home.write("brain/rare.md", "A quokka.")
    for number in range(30):
        home.write(f"brain/z{number}.md", "meeting plan today" if number % 2 else "other words entirely")
    assert brain.paths("meeting")[0] == "heading.md"
    assert brain.paths("meeting plan quokka")[0] == "rare.md"


def test_a_limit_out_of_range_is_refused(brain):
    with pytest.raises(UsageError, match="from 1 to 1,000"):
        brain.search("x", 0)


def test_the_command_prints_passages_and_cannot_drive_the_terminal(home):
    home.write("brain/a.md", "# Owls\n\nThey hunt \x1b[2J mice.")
    assert home.json("brain", "search", "owl", "mice") == [
        {"path": "a.md", "heading": "Owls", "text": "They hunt \x1b[2J mice.", "score": 1.0}
    ]
    assert home.px0("brain", "search", "owl").stdout == "a.md: Owls\n  They hunt \ufffd[2J mice.\n\n"


def test_a_note_is_cut_at_its_headings_but_not_inside_code():
    note = (
        "---\ntitle: 'It''s: here'\ntags:\n  - red\nsecret: x\n---\nLead.\n\n# One #\n\n## C#\n\n"
        "```sh\n# a comment\n```\n#tag\n\nThree\n-----\nText.\n\n---\n\nMore.\n## Empty\n"
    )
    pieces = list(passages.cut("name", note))
    assert [(piece.heading, piece.text) for piece in pieces] == [
        ("It's: here", "Lead."),
        ("C#", "```sh\n# a comment\n```\n#tag"),
        ("Three", "Text.\n\n---\n\nMore."),
        ("Empty", ""),
    ]
    assert pieces[1].above.split() == ["It's:", "here", "name", "-", "red", "One"]


def test_an_opening_rule_is_not_front_matter():
    assert passages.split_front_matter("---\nJust prose.\n---\nMore.")[0] == {}


@given(st.lists(st.sampled_from(["word ", "x" * 900, "\n\n", ". ", "猫" * 400]), max_size=30))
def test_long_sections_are_split_with_nothing_lost(parts):
    texts = [piece.text for piece in passages.cut("name", "".join(parts))]
    assert max(map(len, texts)) <= passages.LONGEST
    assert "".join("".join(texts).split()) == "".join("".join(parts).split())
