import pytest

from px0.brain.captions import transcript
from px0.brain.videos import choose_track

ROLLING = "\n".join([
    "WEBVTT", "Kind: captions", "",
    "00:00:00.100 --> 00:00:02.000 align:start position:0%", " ", "the<00:00:00.500><c> first</c> line", "",
    "00:00:02.000 --> 00:00:02.010 align:start position:0%", "the first line", " ", "",
    "00:00:02.010 --> 00:00:04.000 align:start position:0%", "the first line", "and<00:00:02.500><c> more</c>", "",
    "00:00:04.000 --> 00:00:04.010 align:start position:0%", "and more", " ", "",
    "00:00:04.010 --> 00:00:06.000 align:start position:0%", "and more", "and<00:00:04.500><c> more</c>", "",
])  # fmt: skip


def test_rolling_captions_say_each_line_as_often_as_the_speaker_did():
    assert transcript(ROLLING) == "[0:00] the first line and more and more"


def test_real_subtitles_keep_their_repeats_and_fall_under_chapters():
    subrip = (
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>No.</i>\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,000\r\nNo.\r\n\r\n"
        "3\r\n00:01:00,000 --> 00:01:02,000\r\n1 < 2\r\n\r\n4\r\n01:00:05,000 --> 01:00:06,000\r\n42\r\n"
    )
    assert (
        transcript(subrip, [(3600, "The\nend")])
        == "[0:01] No. No.\n\n[1:00] 1 < 2\n\n## The end\n\n[1:00:05] 42"
    )


@pytest.mark.parametrize(
    ("language", "real", "automatic", "chosen"),
    [
        ("de", "en de-DE", "de de-orig en", "real de-DE"),
        ("de", "ko", "en de de-orig", "automatic de-orig"),
        (None, "", "ab en fr-orig fr", "automatic fr-orig"),
        (None, "ko en", "en", "real en"),
        (None, "ko", "en", "real ko"),
    ],
)
def test_the_own_language_comes_first_and_then_real_subtitles(language, real, automatic, chosen):
    def tracks(kind, codes):
        return {code: [{"ext": "json3"}, {"ext": "vtt", "url": f"{kind} {code}"}] for code in codes.split()}

    info = {"subtitles": tracks("real", real), "automatic_captions": tracks("automatic", automatic)}
    assert choose_track(info | {"language": language})["url"] == chosen


def test_a_live_chat_is_no_subtitle():
    assert choose_track({"subtitles": {"live_chat": [{"ext": "json"}]}}) is None
