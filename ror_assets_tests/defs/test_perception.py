"""From films with known crashes to the files that users get, with real motion and scripted networks."""

import json
import shutil

import pandas as pd
import pytest

from ror_assets.api import reporting
from ror_assets.defs.resources import Models
from ror_assets.errors import RorError
from ror_assets_tests.perception.films import crash, film, near_miss, passing, shot
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes
from ror_assets_tests.projects import configure


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    film(folder / "three.mp4", *(shot(crash, seed=seed) for seed in range(3)), rate=10)
    film(folder / "near.mp4", shot(near_miss))
    film(folder / "calm.mp4", shot(passing), rate=10)
    return folder


def start(folder, clips, **incidents):
    return configure(
        folder, recipe="cpu", incident_videos=str(clips), incidents={"log": {"read_clocks": False}} | incidents
    )


def test_every_event_is_reported_and_each_clip_by_its_gravest(clips, tmp_path, make, ror):
    folder = start(tmp_path / "project", clips)
    make(folder, "incident_pages", "video_facts")
    events = pd.read_csv(folder / "events.csv").sort_values(["video", "contact_seconds"])
    assert events[["video", "kind"]].values.tolist() == [["near", "hazard"], *[["three", "accident"]] * 3]
    assert events.contact_seconds[events.video == "three"].tolist() == pytest.approx([1.5, 5.1, 8.7], abs=0.3)
    assert (set(events.camera), set(events.ego), set(events.parties)) == ({"fixed"}, {0}, {"car car"})
    reports = pd.read_csv(folder / "reports.csv").set_index("video")
    assert reports["Incident Detection"].to_dict() == {"calm": -1, "near": 0, "three": 1}
    assert reports.loc["three", "Crash Severity"].startswith("4.")
    assert reports.loc["three", "Caption Before Incident"] == "A fixed camera shows a road by day in clear weather."
    risks = pd.read_parquet(folder / "tables" / "crash_risk.parquet").set_index("video_id").risk
    assert risks["three"] > 0.9 > 0.5 > risks["calm"]
    facts = pd.read_parquet(folder / "tables" / "video_facts.parquet")
    assert "No collision occurs." in set(facts.text[facts.video_id == "calm"])

    labels = tmp_path / "labels.csv"
    labels.write_text("video;crash;contact_seconds\nday/three.mp4;1;1,5\nday/three.mp4;1;30\nday/calm.mp4;0;\n")
    scores = json.loads(ror("score", labels, folder / "events.csv", "--json").out)
    assert (scores["found_within_1_s"], scores["false_alarms"], scores["auc"]) == ({"count": 1, "of": 2}, 0, 1)

    start(folder, clips, labels={"near miss": "Conflict"})
    assert "moments" not in make(folder, "incident_pages")
    assert "Conflict" in set(pd.read_csv(folder / "events.csv").label)
    start(folder, clips, threshold=1)
    make(folder, "incident_pages")
    assert set(pd.read_csv(folder / "reports.csv")["Incident Detection"]) == {-1}


def test_a_choice_of_camera_holds_for_the_clips_that_it_came_with(clips, tmp_path, monkeypatch):
    monkeypatch.setattr(Models, "eyes", lambda models, settings: ScriptedEyes(models.project.stores))
    out, first, second = tmp_path / "out", *(shutil.copy(clips / name, tmp_path) for name in ("calm.mp4", "near.mp4"))
    start(out, first)

    def cameras():
        return pd.read_parquet(out / "tables" / "seen_clips.parquet").set_index("video_id").camera.to_dict()

    reporting.report(first, out, camera="moving")
    reporting.report(second, out)
    assert cameras() == {"calm": "moving", "near": "fixed"}
    reporting.report(first, out, camera="auto")
    assert cameras() == {"calm": "fixed", "near": "fixed"}
    with pytest.raises(RorError, match="auto, fixed or moving"):
        reporting.report(first, out, camera="dashcam")
