import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ror_assets.dataset import worded_times
from ror_assets.dataset.timeline import Timeline
from ror_assets.dataset.timestamps import canonical_text, canonical_times, clock, spell, to_clock
from ror_assets_tests.dataset.building import seeded


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("At 00:04.80, it stops.", "At <4.8 seconds>, it stops."),
        ("It stops at 01:05.", "It stops at <65.0 seconds>."),
        ("At 00:21:80", "At <21.8 seconds>"),
        ("At 00:01:30.00", "At <90.0 seconds>"),
        ("At 0:07", "At <7.0 seconds>"),
        ("At 00:05.3", "At <5.3 seconds>"),
        ("At 04:93", "At <4.9 seconds>"),
        ("At 01:08:93", "At <68.9 seconds>"),
        ("At 00:00:04,500", "At <4.5 seconds>"),
        ("At 00:04:500", "At <4.5 seconds>"),
        ("At 00:01:04:50", "At <64.5 seconds>"),
        ("在00：04时", "在<4.0 seconds>时"),
        ("At 00:04 seconds it stops", "At <4.0 seconds> it stops"),
        ("(00:04-00:07)", "(<4.0 seconds>-<7.0 seconds>)"),
        ("00:04.10-00:07.20, 00:09", "<4.1 seconds>-<7.2 seconds>, <9.0 seconds>"),
        ("<00:04.80>, <4 seconds>, <4.25s>", "<4.8 seconds>, <4.0 seconds>, <4.3 seconds>"),
        ('{"start": "00:04", "end": "12:07"}', '{"start": "<4.0 seconds>", "end": "<727.0 seconds>"}'),
        ("the 30-second mark", "the <30.0 seconds> mark"),
        ("the twenty-five-second mark", "the <25.0 seconds> mark"),
        ("the sixteen-second mark", "the <16.0 seconds> mark"),
        ("the one-minute mark", "the <60.0 seconds> mark"),
        ("the 1 minute and 35 second mark", "the <95.0 seconds> mark"),
        ("At approximately 55 seconds into it", "At approximately <55.0 seconds> into it"),
        ("between the 4-second and 9-second marks", "between the <4.0 seconds> and <9.0 seconds> marks"),
        ("between 3 and 5.5 seconds", "between <3.0 seconds> and <5.5 seconds>"),
        ("from 12 seconds to 20 seconds", "from <12.0 seconds> to <20.0 seconds>"),
        ("from 1 to 2 minutes", "from <60.0 seconds> to <120.0 seconds>"),
        ("spans (0-3s, 3-8s)", "spans (<0.0 seconds>-<3.0 seconds>, <3.0 seconds>-<8.0 seconds>)"),
        ("at t=4.2s", "at t=<4.2 seconds>"),
        ("at\u00a012\u00a0seconds", "at\u00a0<12.0 seconds>"),
        ("at 1m30s", "at <90.0 seconds>"),
        ("At night, at 01:05, it stops", "At night, at <65.0 seconds>, it stops"),
        ("The video shows at 00:04 a van", "The video shows at <4.0 seconds> a van"),
        ("The car is at 00:04 amid traffic", "The car is at <4.0 seconds> amid traffic"),
    ],
)
def test_every_spelling_of_a_video_time_becomes_canonical(text, expected):
    assert canonical_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        'The overlay has "2021/10/17 17:07:24".',
        "Stamped 2021-10-17T00:07:24.",
        "Stamped 2021-10-17 00:07:24.",
        'It has "2021- 12- 19  12:03:04" and "06-21-2015 01:26:55".',
        "On March 3, 2020, 01:15 is shown.",
        "It is 2:28 AM, or 04:29 p.m., or 3:00 o'clock.",
        "It is 2:28\u202fAM.",
        "It is open from 1:00 to 3:30 pm.",
        "A 1:3 ratio, a 50:50 split, an aspect ratio of 16:10.",
        'A timestamp of "16:58" is in the corner.',
        'The timer reads "00:15:32".',
        "It is dusk, around 19:21.",
        "It was 17:07:24.",
        "The 12-second clip shows a wait for 20 seconds, and a crash 3 seconds later.",
        "It waits for between 3 and 5 seconds.",
        "It missed the van by 2 seconds.",
        "Look at ones like the 1950s car on I-5 S, at 5 S 188TH ST.",
        "A second car is in the second lane, at one side.",
        "See 192.168.1.10:80 and cam1:20.",
    ],
)
def test_other_numbers_stay(text):
    assert canonical_text(text) == text


def reading(written, *others, duration=None):
    text = f"It happens at {written}."
    [(_, found)] = Timeline([text, *others], duration).times(text)
    return round(found.seconds, 2), found.rule, found.doubtful


@pytest.mark.parametrize(
    ("written", "others", "duration", "expected"),
    [
        ("00:07:46", ['{"start": "00:07.46"}'], None, (7.46, "same_time", False)),
        ("00:07:46", ["At 00:07.47"], None, (7.46, "same_time", False)),
        ("00:07:46", ["At 07:46"], None, (466, "same_time", False)),
        ("00:07:46", [], 20, (7.46, "clip_length", False)),
        ("00:07:46", [], 600, (466, "usual_reading", True)),
        ("00:07:46", [], None, (7.46, "usual_reading", True)),
        ("00:07:46", ["At 00:09"], None, (7.46, "other_times", False)),
        ("00:00:04", ["At 00:04"], None, (4, "same_time", False)),
        ("00:00:04", ["At 00:00.04"], None, (0.04, "same_time", False)),
        ("00:00:04", [], None, (4, "usual_reading", True)),
        ("00:00:04", ["At 00:04", "At 00:00.04"], None, (4, "usual_reading", True)),
        ("00:00:40", [], 6, (0.4, "clip_length", False)),
        ("00:00:12", [], 10, (12, "usual_reading", True)),
        ("00:00:40", ["At 00:01:86"], None, (0.4, "same_convention", False)),
        ("00:00:40", ["At 00:00:15", "At 00:15"], None, (40, "same_convention", False)),
        ("00:00:05", ["At 00:10:00", "At 00:10"], None, (5, "usual_reading", True)),
        ("00:01:00", ["At 00:00:04", "At 00:04"], None, (1, "other_times", False)),
        ("00:01:10", ["From 00:45 to 00:01:10"], None, (70, "range_order", False)),
        ("00:01:10", ["From 00:00:45 to 00:01:10"], None, (70, "range_order", True)),
        ("00:00:54", ["From 00:00:54 to 00:06:32"], None, (0.54, "usual_reading", True)),
        ("00:03:10", ["From 00:05.20 to 00:03:10"], None, (3.1, "other_times", False)),
        ("01:11:13", [], None, (71.13, "usual_reading", False)),
        ("01:11:13", [], 7200, (4273, "usual_reading", True)),
        ("00:00:86", [], None, (0.86, "colon_decimal", False)),
        ("03:43", ["At 00:03.43"], None, (3.43, "same_time", False)),
        ("03:43", ["At 00:03.43 and 03:20"], None, (223, "minutes_seconds", False)),
        ("00:00:05", ["00:00.05", "00:00:10, 00:10, 00:00:20, 00:20"], None, (5, "same_convention", False)),
    ],
)
def test_evidence_settles_a_time_and_the_rule_is_recorded(written, others, duration, expected):
    assert reading(written, *others, duration=duration) == expected


def test_a_long_clip_makes_a_late_time_a_video_time():
    assert canonical_text("At night, at 19:21, it stops.", 1500) == "At night, at <1161.0 seconds>, it stops."


@pytest.mark.parametrize(("seconds", "tenths"), [(0.25, "0.3"), (0.35, "0.4"), (7.46, "7.5"), (59.96, "60.0")])
def test_halves_round_up(seconds, tenths):
    assert spell(seconds) == f"<{tenths} seconds>"


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("At <4.8 seconds> and <65.0 seconds>.", "", "At 00:04.80 and 01:05."),
        ("At <7.5 seconds> and <9.0 seconds>", "Between 00:07:46 and 00:08:80?", "At 00:07:46 and 00:09"),
        ("At <0.0 seconds> and <4.0 seconds>", "What happens at 00:00:04?", "At 00:00 and 00:00:04"),
        ("At <0.4 seconds>", "What happens at 00:00:40?", "At 00:00:40"),
        ("At <30.0 seconds>", "What happens at the 30-second mark?", "At 00:30"),
        ("At <4 s> and <3725.5 seconds>", "", "At 00:04 and 62:05.50"),
    ],
)
def test_canonical_times_go_back_on_the_clock_as_the_question_spells_them(text, question, expected):
    assert to_clock(text, question) == expected


_PIECES = ["00", "0", "7", "46", "86", ":", ":", ".", ",", " ", "-", " to ", "at ", " seconds", "s", "<", ">", " mark"]
time_like = st.lists(st.sampled_from([*_PIECES, "one", " minute", "٣", "²", "ſ", '"']), max_size=25).map("".join)


@seeded
@given(st.integers(0, 599_999))
def test_a_clock_time_reads_back_as_itself(hundredths):
    [read] = canonical_times(canonical_text(f"At {clock(hundredths / 100)} it stops."))
    assert abs(read - hundredths / 100) < 0.0501


@seeded
@given(st.integers(0, 9), st.integers(0, 59), st.integers(0, 99))
def test_a_colon_decimal_reads_as_its_twin_with_a_point(minutes, seconds, hundredths):
    start = f"{minutes:02}:{seconds:02}"
    found, _, _ = reading(f"{start}:{hundredths:02}", f"At {start}.{hundredths:02}")
    assert found == pytest.approx(minutes * 60 + seconds + hundredths / 100)


@seeded
@given(st.one_of(time_like, st.text()))
def test_any_text_converts_and_no_canonical_time_survives_the_way_back(text):
    assert canonical_times(to_clock(canonical_text(text), text)) == []


@seeded
@given(st.lists(st.from_regex(r"00:0[0-3][:.][0-9]{2}", fullmatch=True), min_size=2, max_size=8), st.randoms())
def test_the_order_of_texts_does_not_matter(times, random):
    texts = [f"From {first} to {last}." for first, last in zip(times[::2], times[1::2], strict=False)]
    forwards, shuffled = Timeline(texts), Timeline(random.sample(texts, len(texts)))
    assert [forwards.times(text) for text in texts] == [shuffled.times(text) for text in texts]


@seeded
@given(st.lists(st.sampled_from(["at ", "5", "ten", "-", " ", "s", "Second", "min", "m", " mark"])).map("".join))
def test_the_quick_filter_for_worded_times_misses_none(text):
    if worded_times._WORDED.search(text):
        assert worded_times._may_have_an_amount(text.lower())


# Written apart from the converter, and cruder: it counts wall-clock times too.
_LEFT_OVER = re.compile(
    r"\d:\d\d|(?:second|minute) marks?\b|\b(?:at|by|until|from) (?:\w+ )?[\d.]+ ?(?:s|secs?|seconds?)\b"
    r"|seconds into the (?:video|clip)|\d-\d+s\b",
    re.IGNORECASE,
)


def test_almost_no_real_trace_keeps_a_time(tar_items):
    before = sum(bool(_LEFT_OVER.search(item.original_reasoning)) for item in tar_items)
    after = sum(bool(_LEFT_OVER.search(re.sub(r"<[\d.]+ seconds>", "T", item.reasoning))) for item in tar_items)
    print(f"{before} of {len(tar_items)} traces have a time; {after} keep one")
    assert before > 11_000
    assert after / len(tar_items) < 0.001


def test_real_wall_clock_times_and_ratios_stay(tar_items):
    for kept in ("2021/10/17 17:07:24", "2:28 AM", "1:3 ratio", "19:21", '"16:58"'):
        holders = [item for item in tar_items if kept in item.original_reasoning + item.answer]
        assert holders
        assert all(kept in item.reasoning + item.canonical_answer for item in holders)
