import shutil

import pandas as pd

from ror_assets.incidents.log import edits
from ror_assets.incidents.log.store import IncidentLog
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
    assert make(folder, "incident_pages") == {"dismissals", "incident_log", "incident_pages"}
    video.path.unlink()
    make(folder, "incident_pages")
    for events in (pd.read_csv(folder / "events.csv"), pd.read_parquet(folder / "tables" / "incident_log.parquet")):
        assert events.set_index("event_id").loc[added.event_id, "text"] == "Mine."
    assert "Mine." in (folder / "reports.csv").read_text()
