import pytest

from ror_assets.incidents.log.store import IncidentLog
from ror_assets.perception.records import Moment
from ror_assets_tests.incidents.desk.served import MARKUP
from ror_assets_tests.incidents.log.logged import clip, event, hazard, run


@pytest.fixture
def log(tmp_path):
    """A likely crash in a long AVI, a less likely one, a hazard, and a calm clip."""
    log = IncidentLog(tmp_path / "project")
    north = clip(tmp_path / "north" / "2026-03-14_0800.avi", seconds=20, codec="mpeg4")
    south = clip(tmp_path / "south" / "2026-03-15_0900.mp4", seed=1)
    calm = clip(tmp_path / "south" / "calm.mp4", seed=2)
    events = [event(north, 8.0, 0.95), event(south, 2.5, 0.6, text=MARKUP), hazard(south, 0.5)]
    run(log, [north, south, calm], events, [Moment(north.video_id, 8.0, 0.25, 0.75, "fixed", (), 0.95)])
    return log
