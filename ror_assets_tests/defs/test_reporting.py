"""`ror report` and `ror.report`, on scripted models."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import ror_assets
from ror_assets.defs.resources import Models
from ror_assets.perception.clips import ClipWatcher, DamagedVideoError
from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.projects import configure, table
from ror_assets_tests.video_files import write_video


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr(Models, "eyes", ScriptedModels.eyes)
    return configure(tmp_path / "out", recipe="cpu", incidents={"log": {"read_clocks": False}})


def reported(folder):
    return sorted(pd.read_csv(folder / "reports.csv", dtype=str).iloc[:, 0])


def test_batches_add_up_keep_their_names_and_outlive_their_folder_until_replaced(out, tmp_path, ror):
    north, south = (write_video(tmp_path / name / "0800.mp4", seed=len(name)).parent for name in ("n", "south"))
    assert ror_assets.report(str(north), out)["clips"] == ["0800"]
    second = json.loads(ror("report", south, "--out", out, "--json").out)
    assert (second["clips"], sum(second["incidents"].values())) == (["south/0800"], 1)
    assert reported(out) == ["0800", "south/0800"]

    (tmp_path / "empty").mkdir()
    assert "holds no video" in ror("report", tmp_path / "empty", "--out", out, "--replace").err
    assert reported(out) == ["0800", "south/0800"]
    shutil.rmtree(north)
    assert ror_assets.report([south], out)["clips"] == ["south/0800"]
    assert ror("report", south, "--out", out, "--replace").code == 0
    assert reported(out) == ["0800"]


def test_two_at_once_each_get_their_own_clips(out, tmp_path):
    clips = [write_video(tmp_path / f"{name}.mp4", seed=seed) for seed, name in enumerate("ab")]
    report = ror_assets.report
    with ThreadPoolExecutor() as pool:
        assert [result["clips"] for result in pool.map(lambda clip: report(clip, out), clips)] == [["a"], ["b"]]
    assert reported(out) == ["a", "b"]


def test_a_batch_in_which_every_clip_fails_exits_non_zero_and_is_asked_again(out, tmp_path, ror, monkeypatch):
    clip, broken = write_video(tmp_path / "a.mp4"), tmp_path / "broken.mp4"

    def break_off(*arguments):
        raise DamagedVideoError("It breaks off.")

    with monkeypatch.context() as patch:
        patch.setattr(ClipWatcher, "watch", break_off)
        assert ror("report", clip, "--out", out).code == 1
    assert ror("report", clip, "--out", out).code == 0
    broken.write_text("no video")
    outcome = ror("report", broken, "--out", out)
    assert (outcome.code, "None of these clips got a report" in outcome.err) == (1, True)
    assert reported(out) == ["a"]


def test_a_clip_that_was_away_during_a_run_gets_its_report_in_the_next(out, tmp_path, make):
    first, second = (write_video(tmp_path / "clips" / f"{name}.mp4", seed=seed) for seed, name in enumerate("ab"))
    away = tmp_path / "away.mp4"

    class MovesTheClip(ScriptedModels):
        def eyes(self, settings):
            if second.exists():
                second.rename(away)
            return super().eyes(settings)

    make(configure(out, incident_videos=str(first.parent)), "incident_pages", models=MovesTheClip)
    away.rename(second)
    assert "moments" in make(out, "incident_pages")
    assert table(out, "incident_reports").report.count() == 2
    assert reported(out) == ["a", "b"]

    shutil.rmtree(out / "out" / "evidence")
    assert make(out, "incident_pages") == {"incident_pages"}
    assert list((out / "out" / "evidence").rglob("*.jpg"))
