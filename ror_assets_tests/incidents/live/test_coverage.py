from pathlib import Path

import pytest

from ror_assets.incidents.live import coverage
from ror_assets.incidents.live.sources import Source

START, AHEAD = 1_800_000_000, 9 * 3600


@pytest.mark.parametrize("errors", [(AHEAD, 0, 0, 0), (0, AHEAD, 0, 0), (AHEAD,) * 4])
def test_a_time_in_the_future_hides_no_later_gap_and_makes_none(monkeypatch, errors):
    camera = coverage.Coverage(Source("gate", Path()), None)
    for second, error in zip((0, 1, 2, 602), errors, strict=True):
        monkeypatch.setattr(coverage.time, "time", lambda second=second: START + second)
        camera.watched(START + second + error, 3)
    assert [end - start for start, end, _ in camera.take()[1]] == [600]
