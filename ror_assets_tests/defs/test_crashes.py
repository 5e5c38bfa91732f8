import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from ror_assets.reasoning.training.adapters import read_adapter
from ror_assets_tests.projects import configure, table

pytestmark = pytest.mark.slow

STAGES = ("reason_adapter", "reason_candidates")


def start(folder, fatal):
    return subprocess.Popen([sys.executable, Path(__file__).with_name("killed_run.py"), folder, fatal])


def test_kills_and_two_runs_at_once_give_the_unbroken_result_and_repeat_only_what_was_in_flight(
    finished, tiny_settings, tmp_path
):
    configure(tmp_path, **tiny_settings)
    for stage in STAGES:
        assert start(tmp_path, stage).wait(timeout=600) == -signal.SIGKILL
    together = [start(tmp_path, "never") for _ in range(2)]
    assert [process.wait(timeout=600) for process in together] == [0, 0]

    assert (tmp_path / "out" / "submission.csv").read_bytes() == (finished / "out" / "submission.csv").read_bytes()
    adapter, unbroken = (
        read_adapter(folder / table(folder, "reason_adapter").path[0]) for folder in (tmp_path, finished)
    )
    assert adapter.train_loss == unbroken.train_loss

    units = Counter(tuple(line.split()) for line in (tmp_path / "work.log").read_text().splitlines())
    assert units["reason_adapter", "step"] == len(unbroken.train_loss) + 1
    repeated = [(stage, count) for (stage, unit), count in units.items() if count > 1 and unit != "step"]
    assert repeated == [("reason_candidates", 2)]
