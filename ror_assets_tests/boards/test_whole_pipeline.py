"""Boards from questions to a submission, on the real graph with scripted models."""

import json
import re
from datetime import date, time
from pathlib import Path

import pytest

from ror_assets.boards.loading import board_of
from ror_assets.dataset.sheets import write_sheet
from ror_assets.project.config import load_project
from ror_assets.project.recipes import overlay
from ror_assets.reasoning.specialists import clock_answers
from ror_assets.video.burned_clock import ClockReading
from ror_assets_tests.boards.test_fetv import forms
from ror_assets_tests.boards.test_own_boards import BOARD
from ror_assets_tests.defs.scripted_project import Runner, ScriptedModels
from ror_assets_tests.projects import SHORT_REPLIES, configure, table
from ror_assets_tests.scripted import ScriptedModel

COLUMNS = ("item_index", "video_id", "task_type", "question", "answer")


class Rote(ScriptedModels):
    """`recite` learns the counts, `reason` is one out, and the untuned model always says 9."""

    def train(self, lessons, validation, model, settings, folder):
        adapter = super().train(lessons, validation, model, settings, folder)
        (adapter.path / "lessons.txt").write_text(repr([lesson.targets for lesson in lessons]))
        return adapter

    def backend(self, settings, adapter):
        def reply(clip, request):
            if "How many" not in request.prompt or not clip:
                return "Yes"
            count = int(re.search(r"\d+", clip.video.video_id)[0]) % 3
            return f"I count {count + bool(request.thinking) if adapter else 9} cars."

        return ScriptedModel(reply, super().backend(settings, adapter).pick, identity=str(adapter))


def project(clips, **settings):
    return configure(Path("p").resolve(), recipe="cpu", videos=str(clips), **overlay(SHORT_REPLIES, settings))


def questions(name, videos, asked):
    rows = [(f"{task}{n}", f"{n:03}.mp4", task, text, answer(n)) for n in videos for task, text, answer in asked]
    write_sheet(Path(name), COLUMNS, rows)
    return str(Path(name).resolve())


def test_a_counting_board_from_outside_the_package_is_trained_judged_and_scored_on(clips, words):
    asked = [("count", "How many cars pass?", lambda n: str(n % 3)), ("bcq", "Is it day?", lambda n: "Yes")]
    files = {"annotations": questions("gold.csv", range(6), asked), "test": questions("test.csv", [7], asked)}
    # These videos all have the same facts, from which alone no count could be learnt.
    folder, make = project(clips, board="counting.py", specialists={"recite": {"sees": "frames"}}, **files), Runner()
    (folder / "counting.py").write_text(BOARD)
    make(folder, "scoreboard", "judged_submission", "run_report", models=Rote)

    taught = [path.read_text() for path in (folder / "adapters").rglob("lessons.txt")]
    assert len(taught) == 2
    assert all("How many cars pass?\\nAnswer with a number." in lessons for lessons in taught)
    assert "count" in set(table(folder, "judge_hearings").task)
    board = table(folder, "scoreboard").set_index("system")
    assert list(board)[:5] == ["leaderboard_mean", "mean", "bcq_accuracy", "count_closeness", "items"]
    assert dict(board.count_closeness[["recite", "reason", "judged"]]) == {"recite": 1, "reason": 0.5, "judged": 1}
    assert (board.leaderboard_mean["reason"], board["mean"]["reason"]) == ((1 + 3 * 0.5) / 4, 0.75)
    assert "count7,1" in (folder / "out/submission.csv").read_text()

    (folder / "counting.py").write_text(BOARD.replace("1 + abs", "1 + 3 * abs"))
    made = make(folder, "scoreboard", models=Rote)
    assert table(folder, "scoreboard").set_index("system").count_closeness["reason"] == 0.25
    assert not {"recite_adapter", "reason_adapter", "recite_candidates"} & made


def test_psi_vqa_goes_from_questions_to_a_valid_submission(clips, words, ror):
    asked = [
        ("bcq", "Will the walker cross?", lambda n: "Yes"),
        ("mcq", "Which cues apply?\nA) - Faces the kerb\n- Waves\nB) - Sits down", lambda n: "B) - Sits down"),
        ("open_qa", "List the cues for crossing.", lambda n: "- Waves" if n % 2 else "None"),
        ("temporal_localization", "When?", lambda n: '{"start": "00:00", "end": "00:01"}'),
    ]
    files = {"annotations": questions("gold.csv", range(4), asked), "test": questions("test.csv", [7], asked)}
    folder = project(clips, board="psi-vqa", **files)
    Runner()(folder, "scoreboard", "judged_submission")
    board = table(folder, "scoreboard")
    assert list(board.leaderboard_mean) == pytest.approx(list(board["mean"]))
    assert ror("validate", "test.csv", folder / "out/submission.csv", "--board", "psi-vqa").code == 0


def test_fetv_goes_from_forms_to_a_valid_submission(clips, words, monkeypatch):
    monkeypatch.setattr(
        clock_answers, "read_clock", lambda video: ClockReading(time(6, 3, 30), date(2018, 7, 17), True, "")
    )
    Path("gold.json").write_text(json.dumps(forms(4, 0)))
    Path("test.json").write_text(json.dumps([{"clip_name": "007.mp4"}]))
    folder = project(clips, board="fetv", annotations="../gold.json", test="../test.json")
    Runner()(folder, "scoreboard", "judged_submission", "run_report")
    fetv, path = board_of(load_project(folder)), folder / "out/submission.json"
    test = fetv.read_questions(Path("test.json"))
    check = fetv.files.check_submission(path, test)
    assert (check.errors, check.warnings, fetv.files.needs_copy(path, test)) == ((), (), None)
    (form,) = json.loads(path.read_text())
    assert (form["answer_date"], form["answer_time"][:7]) == ("2018-07-17", "06:03:3")
    assert {"weather_macro_f1", "description_cider_bertscore"} < set(table(folder, "scoreboard"))
