"""Promotion on a real MLflow registry."""

import json
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest

from ror_assets.errors import RorError
from ror_assets.registry.contest import challenge
from ror_assets.registry.gate import against_champion, level
from ror_assets.registry.history import rescore
from ror_assets.registry.promotion import approve, attempt_number, decisions, force, reconsider, roll_back
from ror_assets.registry.systems import NoChampionError, Registered, fetch_champion
from ror_assets.scoring.tar import score_answers
from ror_assets.vlm import backends
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.registry.team import ITEMS, REPLIES, VIDEOS, scripted_backend
from ror_assets_tests.scripted import make_clip
from ror_assets_tests.video_files import write_video


def test_a_better_system_is_promoted_an_equal_one_refused_and_moves_roll_back(team):
    assert team.challenge().outcome == "refused"
    assert team.champion is None
    assert team.challenge("Does a car").outcome == "promoted"
    equal = team.challenge("What stops")
    assert (equal.outcome, equal.comparison.difference, team.champion) == ("refused", 0, 2)
    better = team.challenge("Does a car", "What stops")
    assert (better.outcome, better.holdout_uses, team.champion) == ("promoted", 4, 4)
    assert better.comparison.difference == pytest.approx(1 / 3)
    assert decisions(team.registry, team.name)[-1] == better
    assert team.registry.client.get_model_version(team.name, "4").tags["holdout_uses"] == "4"

    assert (roll_back(team.registry, team.name).after, team.champion) == (2, 2)
    assert (roll_back(team.registry, team.name).after, team.champion) == (None, None)
    with pytest.raises(RorError, match="nothing to roll back"):
        roll_back(team.registry, team.name)


def test_a_version_that_was_rolled_back_does_not_return_by_itself(team):
    registered = team.register("Does a car")
    base = score_answers("base", "holdout", ITEMS, {}, Overlap())
    challenge(team.registry, registered, team.bench, base)
    roll_back(team.registry, team.name)
    assert (challenge(team.registry, registered, team.bench, base).outcome, team.champion) == ("withheld", None)
    reconsider(team.registry, team.name, 1)
    assert (challenge(team.registry, registered, team.bench, base).outcome, team.champion) == ("promoted", 1)


def test_a_system_that_loses_a_task_is_refused_unless_forced_which_is_recorded(team):
    team.challenge("Does a car")
    refusal = team.challenge("What stops", "What happens")
    assert (refusal.outcome, refusal.comparison.verdict) == ("refused", "better")
    assert "worse on bcq" in refusal.reason
    assert force(team.registry, team.name, refusal).outcome == "forced"
    assert team.champion == 2
    assert team.registry.client.get_model_version(team.name, "2").tags["forced"] == "true"
    with pytest.raises(RorError, match="changed during"):
        force(team.registry, team.name, refusal)


def test_videos_that_either_system_has_seen_are_left_out_even_under_another_name(team):
    team.challenge("Does a car", seen={f"old/{video}": make_clip(video).video.digest for video in VIDEOS[:4]})
    decision = team.challenge("Does a car", "What stops", seen=dict.fromkeys(VIDEOS[4:7], ""))
    assert (decision.outcome, decision.comparison.videos) == ("refused", 9)
    assert "Too few videos" in decision.reason


def test_a_system_that_loses_to_blind_waits_for_a_person_and_its_record_says_so(team):
    base = score_answers("base", "holdout", ITEMS, {}, Overlap())
    typical = {item.item_id: item.answer for item in ITEMS if item.task != "open_qa"}
    blind = score_answers("blind", "holdout", ITEMS, typical, Overlap())
    held = challenge(team.registry, team.register("Does a car"), team.bench, base, blind)
    assert (held.outcome, team.champion) == ("withheld", None)
    assert "0.3333 below the blind baseline" in held.warning
    assert (approve(team.registry, team.name, held).outcome, team.champion) == ("promoted", 1)
    assert challenge(team.registry, Registered(team.name, 1), team.bench, base, blind).warning == held.warning

    better = challenge(team.registry, team.register(*REPLIES), team.bench, base, blind)
    assert (better.outcome, better.warning, team.champion) == ("promoted", "", 2)
    rival, unseeing = team.registry.versions(team.name)[1].tags["sureness"].splitlines()
    assert rival.startswith("Against version 1: +0.6667 (16 videos")
    assert unseeing.startswith("Against the blind baseline: +0.3333")
    assert unseeing.endswith("a sure lead.")


def test_the_gate_asks_more_of_each_further_challenger_on_one_holdout(team):
    def scores(right):
        answers = {item.item_id: item.answer for item in ITEMS if item.video_id in VIDEOS[:right]}
        return score_answers("judged", "holdout", ITEMS, answers, Overlap())

    # A lead on 7 videos of 16 has p = 2 / 2**7.
    rulings = [against_champion(scores(0), scores(7), 1000, 0, attempt) for attempt in (1, 2, 3)]
    assert [ruling.passed for ruling in rulings] == [True, True, False]
    assert "challenge 3 on these videos" in rulings[2].reason
    assert against_champion(scores(0), scores(16), 1000, 0, attempt=40).passed
    assert sum(level(attempt) / 2 for attempt in range(1, 10_000)) < 0.05

    team.challenge("Does a car")
    used = team.challenge("What stops").holdout
    team.challenge("What happens")
    team.registry.client.delete_model_version(team.name, "2")
    fresh = [f"new {number}" for number in range(48)]
    attempts = [attempt_number(team.registry, team.name, 4, 1, videos) for videos in (used, [*used, *fresh], fresh)]
    assert attempts == [3, 2, 1]
    assert attempt_number(team.registry, team.name, 3, 1, used) == 2


def test_rescoring_keeps_one_row_for_each_version_and_date(team):
    team.challenge("Does a car")
    team.register("Does a car", "What stops")
    history = rescore(team.registry, team.bench, [], date(2030, 1, 1))
    only_bcq = replace(team.bench, holdout=[item for item in ITEMS if item.task == "bcq"])
    for bench in (team.bench, only_bcq):
        history = rescore(team.registry, bench, history, date(2030, 1, 2))
    rows = [(row.date[-2:], row.version, row.is_champion, round(row.leaderboard_mean, 2)) for row in history]
    assert rows == [("01", 1, True, 0.33), ("01", 2, False, 0.67), ("02", 1, True, 1), ("02", 2, False, 1)]
    run_id = team.registry.versions(team.name)[0].run_id
    trend = team.registry.client.get_metric_history(run_id, "rescored/leaderboard_mean")
    assert sorted(one.step for one in trend) == [0, 1, 1]


def test_the_champion_answers_from_python_and_the_command_line(team, tmp_path, ror, monkeypatch):
    import mlflow

    video = write_video(tmp_path / "clip.mp4")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", team.registry.tracking_uri)
    with pytest.raises(NoChampionError):
        fetch_champion(team.project)
    team.challenge("Does a car")
    (answer,) = json.loads(ror("ask", video, "Does a car stop?", "-p", team.project.root, "--guess", "--json").out)[
        "answers"
    ]
    assert (answer["answer"], answer["given_by"]) == ("Yes", "recite")

    team.project.root.rename(tmp_path / "gone")
    model = mlflow.pyfunc.load_model(f"models:/{team.name}@champion")
    answers = model.predict(
        {"video": str(video), "question": ["What stops?\nA. A car\nB. A bus", "Does a car stop?"], "guess": True}
    )
    assert list(answers["answer"]) == ["B", "Yes"]


def test_the_champion_loads_its_models_once_for_a_folder_and_a_file_of_questions(team, tmp_path, ror, monkeypatch):
    team.challenge("Does a car")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", team.registry.tracking_uri)
    opened = []
    monkeypatch.setattr(backends, "backend_for", lambda *given: opened.append(given) or scripted_backend(*given))
    for seed, name in enumerate("abc"):
        write_video(tmp_path / f"clips/{name}.mp4", seed=seed)
    (tmp_path / "own.txt").write_text("Does a car stop?\n\nWhat stops?\nA. A car\nB. A bus\n")

    def asked(*arguments):
        opened.clear()
        done = ror("ask", tmp_path / "clips", *arguments, "-p", team.project.root, "--guess", "--json")
        return [(one["video"], one["answer"]) for one in json.loads(done.out)["answers"]], len(opened), done

    expected = [(name, answer) for name in "abc" for answer in ("Yes", "B")]
    assert asked(tmp_path / "own.txt")[:2] == (expected, 2)
    assert asked("--questions", tmp_path / "own.txt", "--low-memory")[:2] == (expected, 9)

    (tmp_path / "own.csv").write_text("video,question\nb.mp4,Does a car stop?\ngone.mp4,Does a car stop?\n")
    answers, _, done = asked("--questions", tmp_path / "own.csv", "--out", tmp_path / "answers.csv")
    assert (answers, done.code, "gone.mp4 is missing" in done.err) == ([("b.mp4", "Yes")], 1, True)
    assert "Does a car stop?,bcq,Yes,recite" in (tmp_path / "answers.csv").read_text()


def test_the_champion_brings_the_product_and_takes_what_mlflows_server_sends(team, tmp_path, monkeypatch):
    import mlflow
    from mlflow.pyfunc.scoring_server import invocations

    team.challenge("Does a car")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", team.registry.tracking_uri)
    folder = Path(mlflow.artifacts.download_artifacts(f"models:/{team.name}@champion", dst_path=tmp_path / "model"))
    needs = (folder / "requirements.txt").read_text().splitlines()
    [wheel] = [folder / line for line in needs if line.endswith(".whl")]
    assert f"reason-or-recite=={version('reason-or-recite')}" in needs
    assert {"ror_assets/registry/pyfunc.py", "ror_assets/_shipped/models/cpu.yaml"} <= set(ZipFile(wheel).namelist())

    model, row = (
        mlflow.pyfunc.load_model(folder),
        {"video": str(write_video(tmp_path / "a.mp4")), "question": "Does a car stop?", "guess": True},
    )
    columns = {key: [value] for key, value in row.items()}
    for body in (
        {"inputs": row},
        {"inputs": [row]},
        {"inputs": columns},
        {"instances": [row]},
        {"dataframe_records": [row]},
    ):
        [answer] = json.loads(invocations(json.dumps(body), "application/json", model, None).response)["predictions"]
        assert answer["answer"] == "Yes"
    with pytest.raises(mlflow.MlflowException, match=r"gone\.mp4 is not a file") as refusal:
        invocations(json.dumps({"inputs": row | {"video": "gone.mp4"}}), "application/json", model, None)
    assert refusal.value.get_http_status_code() == 400
    monkeypatch.setenv("ROR_VIDEO_FOLDERS", str(tmp_path / "public"))
    with pytest.raises(mlflow.MlflowException, match="outside the folders"):
        invocations(json.dumps({"inputs": row}), "application/json", model, None)
