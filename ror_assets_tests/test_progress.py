from types import SimpleNamespace

import pytest

from ror_assets import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_log_gets_the_time_left_now_and_then(clock, capsys):
    for _ in progress.track(range(100), "Captioning [frames]", 100):
        clock.now += 6
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == [
        "  Captioning [frames]: 2 of 100, about 10 min left",
        "  Captioning [frames]: 8 of 100, about 9 min left",
    ]
    assert len(lines) == 17


def test_stored_work_at_the_start_does_not_shorten_the_estimate(clock, capsys):
    with progress.meter("Answering", 1000) as advance:
        for seconds in [0.001] * 900 + [60]:
            clock.now += seconds
            advance(1)
    assert capsys.readouterr().err == "  Answering: 901 of 1,000, about 1.6 h left\n"


def test_a_sliver_of_work_after_a_pause_gives_no_estimate(clock, capsys):
    with progress.meter("Watching", 76) as advance:
        for seconds, amount in ((1, 4), (60, 0.1)):
            clock.now += seconds
            advance(amount)
    assert capsys.readouterr().err == "  Watching: 4 of 76\n"
