import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ror_assets.video.clock import steady_times
from ror_assets.video.sampling import evenly_spaced

GONE = np.nan


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([5, 6, 7, 50, 51], [0, 1, 2, 45, 46]),
        ([0, 3, 1, 2, 6, 4, 5], [0, 1, 2, 3, 4, 5, 6]),
        ([0, 1, 2, 3, 0, 1, 2], [0, 1, 2, 3, 4, 5, 6]),
        ([0, 1, 2, 3, 4, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ([90, 91, 92, 0, 1, 2], [0, 1, 2, 3, 4, 5]),
        ([0, 1, 2, 900, 4, 5, 6, 7], [0, 1, 2, 3, 4, 5, 6, 7]),
        ([0, 0, 2, 2, 4, 4], [0, 1, 2, 3, 4, 5]),
        ([GONE, 1, GONE, GONE, 4, GONE], [0, 1, 2, 3, 4, 5]),
        ([GONE, GONE, GONE], [0, 0.5, 1]),
        ([7, 7, 7], [0, 0.5, 1]),
    ],
)
def test_faulty_stamps_are_mended_and_sound_ones_kept(stamps, times):
    assert steady_times(np.array(stamps, float), default_gap=0.5).tolist() == pytest.approx(times)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(-50, 400) | st.just(GONE), min_size=1, max_size=40), st.integers(1, 50))
def test_any_stamps_give_a_rising_clock_and_distinct_samples(stamps, count):
    times = steady_times(np.array(stamps, float), default_gap=1)
    assert (len(times), times[0]) == (len(stamps), 0)
    assert (np.diff(times) > 0).all()
    chosen = evenly_spaced(times, count)
    assert list(chosen) == sorted(set(chosen))
    assert len(chosen) == min(count, len(times))
    assert count == 1 or (chosen[0], chosen[-1]) == (0, len(times) - 1)
