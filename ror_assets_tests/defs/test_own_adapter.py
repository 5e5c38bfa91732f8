"""An adapter that was trained elsewhere, from ror.yaml to an export."""

from ror_assets.defs.build import declare
from ror_assets.project.config import load_project
from ror_assets.reasoning.training.adapters import WEIGHTS
from ror_assets_tests.tiny_models import tiny_llama
from ror_assets_tests.vlm.local.peer import Peer


def test_an_own_adapter_is_a_specialist_with_no_training_and_follows_its_files(start, make, ror, tmp_path):
    base = tiny_llama(tmp_path / "base")
    own = {"adapter": "mine", "sees_video": False}
    folder = start(3, models={"vlm": {"name": str(base)}}, specialists={"reason": own})
    assert "tar_re_traces" not in declare(load_project(folder)).graph.nodes

    for targets in ("q_proj", "up_proj"):
        Peer(base, sees=False).adapt(folder / "mine", [targets])
        outcome = ror("export", "reason", "--out", tmp_path / targets, "-p", folder)
        assert outcome.code == 0, outcome.err
        assert (tmp_path / targets / WEIGHTS).read_bytes() == (folder / "mine" / WEIGHTS).read_bytes()
    assert "trained elsewhere" in (tmp_path / "up_proj/README.md").read_text()
    assert "Did you mean `reason`" in ror("export", "reasons", "--out", tmp_path / "other", "-p", folder).err
    assert "run_report" in make(folder)
