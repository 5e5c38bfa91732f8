import shutil

import pandas as pd

from ror_assets.incidents.log import edits
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.perception.records import Cue
from ror_assets.perception.score import SHIPPED, EventScore, risk
from ror_assets.project.config import load_project
from ror_assets.registry.tracking import Registry
from ror_assets.tables import read_records
from ror_assets_tests.incidents.log.logged import clip, event, run
from ror_assets_tests.projects import configure


def test_a_persons_entry_reaches_the_files_and_outlasts_its_video(sample, tmp_path, make):
    clips = shutil.copytree(sample.incidents, tmp_path / "clips")
    settings = {"incident_videos": str(clips), "incidents": {"log": {"read_clocks": False}}}
    folder = configure(tmp_path / "project", recipe="cpu", **settings)
    make(folder, "incident_pages")
    assert make(folder, "incident_pages") == set()

    log = IncidentLog(folder)
    with log.open() as transaction:
        video = transaction.recordings()[0].video
    added = edits.add(log, video.digest, "Ana", {"contact": 1.0, "text": "Mine."})
    assert make(folder, "incident_pages") == {"incident_log", "incident_pages"}
    video.path.unlink()
    make(folder, "incident_pages")
    for events in (pd.read_csv(folder / "events.csv"), pd.read_parquet(folder / "tables" / "incident_log.parquet")):
        assert events.set_index("event_id").loc[added.event_id, "text"] == "Mine."
    assert "Mine." in (folder / "reports.csv").read_text()


def test_verdicts_refit_the_score_once_and_it_is_promoted_and_used(tmp_path, empty_registry, make, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    videos = [clip(tmp_path / "clips" / name / f"{name}.mp4", seed, 10) for seed, name in enumerate(("north", "south"))]
    folder = configure(tmp_path / "project", recipe="cpu", incident_videos=str(tmp_path / "clips"))
    shutil.copytree(empty_registry, folder / "mlflow")
    make(folder, "moments")
    assert read_records(folder / "tables" / "event_score.parquet", EventScore) == [SHIPPED]

    # On both cameras, what looks a little like a wreck is none.
    log, wrecks = IncidentLog(folder), {1: 9.0, 3: 2.0, 5: 2.0, 7: 2.0}
    cues = {time: (Cue("standing", 1), Cue("wreck", wreck), Cue("bend", 0.4)) for time, wreck in wrecks.items()}
    first, *others = run(log, videos, [event(one, time, cues=cues[time]) for one in videos for time in cues])
    edits.edit(log, first.event_id, 1, "Ana", status="confirmed")
    assert make(folder, "moments") == {"event_score"}
    for entry in others:
        edits.edit(log, entry.event_id, 1, "Ana", status="confirmed" if entry.details.contact == 1 else "dismissed")
    assert make(folder, "moments") == {"event_score", "moments"}
    (score,) = read_records(folder / "tables" / "event_score.parquet", EventScore)
    assert risk(score, cues[3]) < risk(SHIPPED, cues[3])

    edits.edit(log, first.event_id, 2, "Ana", {"note": "No new verdict."})
    assert make(folder, "moments") == {"event_score"}
    registry, name = Registry(folder / "mlflow"), f"{load_project(folder).recipe.promotion.name}-event-score"
    assert [version.tags["outcome"] for version in registry.versions(name)] == ["promoted"]
    assert int(registry.client.get_model_version_by_alias(name, "champion").version) == 1
