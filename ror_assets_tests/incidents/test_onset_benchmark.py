import pytest

from benchmarks.onsets import onset_errors
from ror_assets.incidents.records import Onset
from ror_assets.incidents.sheet import write_reports
from ror_assets.tables import write_records
from ror_assets_tests.incidents.made import HAZARD, QUIET, like


def test_a_missed_crossing_is_a_miss_and_not_a_guess_of_the_first_frame(shared, tmp_path):
    # The crossings start at 2.50 s in the first clip and at 0 s in the second.
    reports = [like(HAZARD, video_id="video_0044", onset_frame=91), like(QUIET, video_id="video_0012")]
    write_reports(tmp_path / "reports.csv", reports)
    onsets = [Onset("video_0044", "incident", 91, 3.0), Onset("video_0012", "nothing", 61, 2.0)]
    write_records(tmp_path / "tables/incident_frames.parquet", Onset, onsets)
    result = onset_errors(tmp_path, shared)
    assert (result["crossings"], result["missed"]) == (17, 16)
    means = {name: row["mean_s"] for name, row in result["reported as incidents"].items()}
    assert means == pytest.approx({"reports": 0.5, "first frame": 2.5, "middle": 1.0}, abs=0.01)
    assert result["whatever the detection"]["onset stage"]["mean_s"] == 1.25
