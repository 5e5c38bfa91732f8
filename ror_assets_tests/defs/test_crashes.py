import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from ror_assets.defs.launch import bring_up_to_date
from ror_assets.project.config import load_project
from ror_assets.project.recipes import overlay
from ror_assets.reasoning.training.adapters import read_adapter
from ror_assets_tests.projects import configure, table

pytestmark = pytest.mark.slow

STAGES = ("tar_re_traces", "reason_adapter", "reason_candidates", "judge_hearings")
# By default no model writes the traces or judges, so those two stages would have no work to lose.
MODELS_WRITE_AND_JUDGE = {"traces": {"style": "whole"}, "judge": {"compare": ["neutral"]}}


def start(folder, fatal):
    return subprocess.Popen([sys.executable, Path(__file__).with_name("killed_run.py"), folder, fatal])


def test_kills_and_two_runs_at_once_give_the_unbroken_result_and_repeat_only_what_was_in_flight(
    tiny_settings, tmp_path, tmp_path_factory
):
    settings = overlay(tiny_settings, MODELS_WRITE_AND_JUDGE)
    finished = configure(tmp_path_factory.mktemp("unbroken"), **settings)
    bring_up_to_date(load_project(finished), ["judged_submission"])
    configure(tmp_path, **settings)
    for stage in STAGES:
        assert start(tmp_path, stage).wait(timeout=600) == -signal.SIGKILL
    together = [start(tmp_path, "never") for _ in range(2)]
    assert [process.wait(timeout=600) for process in together] == [0, 0]

    assert (tmp_path / "out" / "submission.csv").read_bytes() == (finished / "out" / "submission.csv").read_bytes()
    for name in ("tar_re_traces", "judge_verdicts"):
        assert_frame_equal(table(tmp_path, name), table(finished, name))
    adapter, unbroken = (
        read_adapter(folder / table(folder, "reason_adapter").path[0]) for folder in (tmp_path, finished)
    )
    assert adapter.train_loss == unbroken.train_loss

    units = Counter(tuple(line.split()) for line in (tmp_path / "work.log").read_text().splitlines())
    assert units["reason_adapter", "step"] == len(unbroken.train_loss) + 1
    repeated = [(stage, count) for (stage, unit), count in units.items() if count > 1 and unit != "step"]
    assert repeated == [("tar_re_traces", 2), ("reason_candidates", 2), ("judge_hearings", 2)]
