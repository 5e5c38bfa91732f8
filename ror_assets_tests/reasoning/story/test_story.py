import pytest

from ror_assets.boards.tar import TAR
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.reasoning.judge.grounding import without_harm
from ror_assets.reasoning.records import Verdict
from ror_assets.reasoning.story.telling import Story, one_story
from ror_assets_tests.reasoning.court import offer
from ror_assets_tests.reasoning.judge.test_combined import OPTIONS, SharedWords, says
from ror_assets_tests.scripted import make_item

STOPS, TURNS = make_item(stem="Does it stop?", answer="No"), make_item(stem="Does it turn?", answer="Yes")
WHY = make_item("bcq_openended", "Does it stop?", "No. It drives on.")
WHAT = make_item("open_qa", "What happens?", "It turns and drives on.")


def told(items, candidates, writer=None, **steps):
    story = Story({"holdout": items}, candidates, {"it": writer} if writer else {}, TAR)
    return [one.answer for one in one_story(story, GroundingSettings(**steps))]


def explains(text, yes):
    return offer("it", WHY, text, probabilities=(yes, 1 - yes))


def test_the_plain_and_the_explained_answer_take_the_likelier_outcome():
    assert told([STOPS, WHY], [says("it", STOPS, 0.6), explains("No. It drives on.", 0.1)])[0] == "No"
    assert told([STOPS, WHY], [says("it", STOPS, 0.1), explains("Yes. It halts.", 0.6)]) == ["No", "No."]


def test_options_are_settled_by_their_words_whatever_their_order():
    plain = make_item("mcq", "What stops?", options=OPTIONS)
    explained = make_item("mcq_openended", "What stops?", options=OPTIONS[::-1])
    candidates = [
        offer("it", plain, "A", probabilities=(0.5, 0.1, 0.4)),
        offer("it", explained, "A. The van does.", probabilities=(0.7, 0.2, 0.1)),
    ]
    assert told([plain, explained], candidates) == ["C", "A. The van does."]


@pytest.mark.parametrize(("structure", "expected"), [(False, ["Yes", "Yes", "Yes. So."]), (True, ["No", "Yes", "No."])])
def test_the_boards_structure_is_used_only_when_asked_for(structure, expected):
    candidates = [says("it", STOPS, 0.6), says("it", TURNS, 0.9), explains("Yes. So.", 0.6)]
    assert told([STOPS, TURNS, WHY], candidates, structure=structure) == expected


def test_the_second_pass_reads_the_settled_answers_and_may_not_unsettle_them():
    stems = {}

    def writer(subsets):
        stems.update({item.task: item.stem for item in subsets["holdout"]})
        return [offer("it", WHY, "Yes. It halts."), offer("it", WHAT, "It drives on.")]

    candidates = [says("it", STOPS, 0.6), explains("No. It does not.", 0.1), offer("it", WHAT, "It halts.")]
    assert told([STOPS, WHY, WHAT], candidates, writer, second_pass=True) == ["No", "No. It does not.", "It drives on."]
    assert stems["open_qa"] == "Already established about this video:\n- Does it stop? No\n\nWhat happens?"


@pytest.mark.parametrize(
    ("again", "stays_on"), [("It turns and drives on.", True), ("It halts.", False), ("Oh.", False)]
)
def test_a_step_stays_on_only_if_it_gains_on_validation(again, stays_on):
    verdicts = [
        Verdict("routing", "validation", item.item_id, "a.mp4", item.task, "it", answer, "it", "unopposed")
        for item, answer in ((STOPS, "No"), (WHAT, "It halts."))
    ]
    story = Story({"validation": [STOPS, WHAT]}, [], {"it": lambda _: [offer("it", WHAT, again, "validation")]}, TAR)
    settings = GroundingSettings(second_pass=True)
    assert without_harm(settings, story.trials(verdicts, settings, SharedWords())).second_pass == stays_on


@pytest.mark.parametrize("stems", [("Is it at > 30 km/h?", "Is it at < 30 km/h?"), ("Does it go →?", "Does it go ←?")])
def test_questions_that_differ_only_in_a_symbol_keep_their_own_answers(stems):
    one, other = (make_item(stem=stem) for stem in stems)
    assert told([one, other], [says("it", one, 0.9), says("it", other, 0.2)]) == ["Yes", "No"]
