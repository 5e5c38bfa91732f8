import pandas as pd
import pytest

from ror_assets.sample.dataset import write_sample
from ror_assets_tests.projects import annotated, configure, table


@pytest.mark.slow
def test_the_whole_graph_runs_on_real_weights(tmp_path, run, ror):
    sample = write_sample(tmp_path / "sample", videos=3, test_videos=1, incident_videos=1)
    once = {"training": {"epochs": 1}}
    project = configure(
        tmp_path / "project",
        recipe="cpu",
        **annotated(sample),
        incident_videos=str(sample.incidents),
        frames={"count": 2, "size": 128},
        traces={"retries": 1},
        specialists={"reason": once, "recite": once},
        answering={"trace_tokens": 8, "answer_tokens": 8, "closed_tokens": 8},
        judge={"policy": "winner_last", "compare": []},
        incidents={"captions": {"every": 40, "size": 128}, "reports": {"size": 128, "max_tokens": 16}},
    )
    assert run(project)["model_requests"] > 0
    assert ror("validate", sample.test, project / "out" / "submission.csv").code == 0
    assert table(project, "tar_re_traces").accepted.mean() >= 0.75
    assert len(pd.read_csv(project / "reports.csv")) == 1
    assert run(project)["made"] == {}
