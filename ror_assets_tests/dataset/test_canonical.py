import re

import pytest

from ror_assets.dataset import official
from ror_assets.dataset.answers import outcome
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_questions
from ror_assets.dataset.items import Item, SettledTime, by_video
from ror_assets.dataset.questions import parse_question, question_text
from ror_assets.dataset.tasks import TASKS
from ror_assets.dataset.timeline import Timeline
from ror_assets.tables import read_records, write_records
from ror_assets_tests.dataset.building import CHOICE, item, raw


def test_one_items_time_settles_anothers_in_the_same_video_only():
    asked = {"question": "What happens at 00:00:40?", "reasoning": "At 00:00:40 it skids."}
    first, elsewhere, _ = canonicalise(
        [raw(**asked), raw(**asked, video_id="b.mp4"), raw(answer="It skids at 00:00.40.")], {}
    )
    assert (first.canonical_stem, first.reasoning) == ("What happens at <0.4 seconds>?", "At <0.4 seconds> it skids.")
    assert (first.question, first.original_reasoning) == (asked["question"], asked["reasoning"])
    assert first.times[0] == SettledTime("question", "00:00:40", 0.4, "same_time", False, True)
    assert elsewhere.reasoning == "At <40.0 seconds> it skids."


@pytest.mark.parametrize(
    ("gold", "learned"),
    [
        ('{"start": "00:00:86", "end": "00:02:13"}', '{"start": "00:00.86", "end": "00:02.13"}'),
        ('{"start": "00:00:04", "end": "00:00:07"}', '{"start": "00:04.00", "end": "00:07.00"}'),
        ("00:04 to 00:07", '{"start": "00:04.00", "end": "00:07.00"}'),
        ('{"start": "00:04", "end": "00:07.46"}', '{"start": "00:04", "end": "00:07.46"}'),
        ('{"start": "00:09", "end": "00:07"}', '{"start": "00:09", "end": "00:07"}'),
        ("Never.", "Never."),
    ],
)
def test_an_interval_is_repaired_for_training_and_kept_for_scoring(gold, learned):
    made = item("temporal_localization", "When?", gold)
    assert (made.answer, made.training_answer) == (gold, learned)


def test_items_survive_a_table(tmp_path):
    items = [item("mcq", CHOICE, "B", "At 00:21:80 it stops.")]
    write_records(tmp_path / "items.parquet", Item, items)
    assert read_records(tmp_path / "items.parquet", Item) == items


@pytest.mark.parametrize(
    "question",
    [
        "Who hits vehicle A.\nA. The van\nB. The bus\nAnswer with a single letter.",
        "Who hits vehicle A.\n\nA) The van\nB) The bus\n\nChoose the correct option by letter only.",
        "Who hits vehicle A.\nA.\u00a0The van\nB.\u00a0The bus\nAnswer\u00a0with a single letter.",
        "Who hits vehicle A.\n (a) The\nvan\n (b) The bus",
        "Who hits vehicle A.\nA: The van\nB: The bus\nPlease reply with the letter.",
        "Who hits vehicle A. A. The van B. The bus Answer with a single letter.",
    ],
)
def test_options_are_read_however_they_are_laid_out(question):
    assert parse_question("mcq", question) == ("Who hits vehicle A.", ("The van", "The bus"))


@pytest.mark.parametrize(
    ("task", "question"),
    [
        ("open_qa", "Compare these.\nA. The van\nB. The bus\nAnswer with a list of options."),
        ("bcq", "Answer with Yes or No: does it stop?"),
        ("bcq", "Watch the van.\nGive way signs: are there any?"),
    ],
)
def test_nothing_is_cut_from_a_question_that_has_no_closing_instruction(task, question):
    assert parse_question(task, question) == (question, ())


def test_options_can_be_shown_in_another_order():
    shown = question_text(item("mcq", "Which at 00:04?\nA) At 00:05\nB) Two\nC) Three", "A"), True, [2, 0, 1])
    assert shown == "Which at <4.0 seconds>?\nA. Three\nB. At <5.0 seconds>\nC. Two\nAnswer with a single letter."


def test_real_training_questions_are_shown_as_written_and_keep_their_gold(tar_raw, tar_items):
    assert [(question_text(made), made.answer) for made in tar_items] == [(r.question, r.answer) for r in tar_raw]
    for made in tar_items:
        if TASKS[made.task].outcome:
            assert outcome(made, made.training_answer) == outcome(made, made.answer) is not None
    repaired = [made for made in tar_items if made.training_answer != made.answer]
    assert len(repaired) == 144
    assert all(0 <= start <= end < 300 for start, end in (official.interval(r.training_answer) for r in repaired))


def test_the_real_three_field_time_follows_its_videos_interval(tar_items):
    times = [t for made in tar_items if made.video_id.endswith("RoadAccidents001_x264.mp4") for t in made.times]
    assert {time.seconds for time in times if time.written == "00:07:46"} == {7.46}


def test_real_test_questions_are_settled_and_worded_as_in_training(shared):
    items = {made.item_id: made for made in canonicalise(read_questions(shared / "tar/test/test.json"), {})}
    assert {t.written: t.seconds for t in items["787cac4cbb28da07"].times}["00:00:04"] == 4
    assert {t.written: t.seconds for t in items["2a039dd0bd6638a0"].times}["00:03:03"] == 3.03
    for made in items.values():
        assert len(made.options) == (4 if TASKS[made.task].outcome == "letter" else 0)
        assert not re.search(r"Answer with|Choose the|Provide the", " ".join([made.stem, *made.options]))


def test_weaker_evidence_mostly_agrees_with_a_twin_spelling_that_is_hidden_from_it(tar_items):
    agreed = []
    for items in by_video(tar_items).values():
        known = {t.written: t.seconds for made in items for t in made.times if t.rule == "same_time"}
        if not known:
            continue
        texts = [text for made in items for text in (made.stem, made.answer, made.original_reasoning)]
        twins = {
            t.written
            for made in items
            for t in made.times
            if t.written not in known and any(abs(t.seconds - seconds) < 0.015 for seconds in known.values())
        }
        hidden = re.compile(r"(?<![\d:])(?:{})(?![:.]?\d)".format("|".join(map(re.escape, twins))))
        texts = [hidden.sub("then", text) for text in texts]
        timeline = Timeline(texts)
        found = {mention.written: reading for text in texts for mention, reading in timeline.times(text)}
        agreed += [abs(found[written].seconds - known[written]) < 0.015 for written in known if written in found]
    print(f"{sum(agreed)} of {len(agreed)} agree")
    assert len(agreed) > 1000
    assert sum(agreed) / len(agreed) > 0.95
