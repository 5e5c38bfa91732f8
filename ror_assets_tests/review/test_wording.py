import csv

import pytest

from ror_assets.errors import RorError
from ror_assets.review.cards import answer_card
from ror_assets.review.records import Subject, Vote, meetings
from ror_assets.review.results import tally
from ror_assets.review.studies import read_study

WHAT, WHEN = "What stops?\nA) A van\nB) A bus.", "When does it stop?"
SAME = {
    WHAT: ("B", "B) A bus.", "b", "**B. A bus**", "The answer is B.", "A bus", "<answer>B</answer>"),
    "Does it stop?": ("Yes", "yes.", "**Yes**", "Answer: Yes"),
    WHEN: (
        *('{"start": "00:03", "end": "00:05.50"}', '```json\n{"start": 3, "end": 5.5}\n```'),
        *("00:03 - 00:05.50", "From 3 to 5.5 seconds.", "[3, 5.5]"),
    ),
    "Why?": ("It brakes at 00:04.80.", "It brakes at <4.8 seconds>."),
}


def card(question, answer):
    return answer_card(Subject("1", "0", question, question == WHAT), (answer,))[0]


def study(tmp_path, *columns):
    def write(name, *rows):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    tasks = ("mcq", "bcq", "temporal_localization", "open_qa")
    asked = ((number, "0.mp4", task, question) for number, (task, question) in enumerate(zip(tasks, SAME, strict=True)))
    test = write("test.csv", ("item_index", "video_id", "task_type", "question"), *asked)
    files = [write(f"{n}.csv", ("item_index", "prediction"), *enumerate(one)) for n, one in enumerate(columns)]
    return read_study(files, test)


@pytest.mark.parametrize("question", SAME)
def test_one_answer_is_shown_in_one_way(question):
    assert len({card(question, answer) for answer in SAME[question]}) == 1


def test_times_are_links_and_what_else_is_said_stays():
    assert card(WHEN, SAME[WHEN][0]).pieces == (("3.0 s", 3.0), (" to ", None), ("5.5 s", 5.5))
    assert card(WHAT, "B) A bus. It brakes at 00:02.").value == "A bus.\n\nIt brakes at 2.0 s."
    assert card("Why?", "No one brakes.").value == "No one brakes."
    assert card("How many cars?", "3").value == "3"


def test_answers_that_say_the_same_are_not_asked_and_win_nothing(tmp_path):
    first, second = ([answers[place] for answers in SAME.values()] for place in (0, 1))
    with pytest.raises(RorError, match="say the same on every question"):
        study(tmp_path, first, second)
    differing = study(tmp_path, first, [*second[:3], "It brakes at 00:48."])
    results = tally(differing, [Vote("jo", meeting.pair.key, 0, 0) for meeting in meetings(differing)])
    (match,) = results.matches
    assert (match.identical, match.wins_a + match.wins_b, match.unvoted, results.other_votes) == (3, 1, 0, 3)
