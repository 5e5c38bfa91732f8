"""A project whose facts stand in for its videos, on scripted models."""

import pytest

from ror_assets.errors import RorError
from ror_assets_tests.defs.scripted_project import ScriptedModels, write_annotations
from ror_assets_tests.projects import SHORT_REPLIES, configure, table


def test_facts_stand_in_for_videos_until_a_role_needs_frames(ror, make, sample, tmp_path):
    write_annotations(sample, tmp_path / "train", 3, ("bcq", "open_qa", "temporal_localization"))
    names = [path.name for path in sorted(sample.videos.rglob("*.mp4"))]
    rows = "".join(f"{name},The weather is clear. A van stops at 00:02.\n" for name in names)
    (tmp_path / "facts.csv").write_text(f"video_id,text\n{rows}")
    folder, taught = tmp_path / "project", set()
    started = ror(
        "init", folder, "--annotations", tmp_path / "train", "--facts", tmp_path / "facts.csv", "--recipe", "cpu"
    )
    assert started.code == 0, started.err

    class Recording(ScriptedModels):
        def train(self, lessons, *others):
            taught.update((one.clip.shows_frames, one.clip.facts.splitlines()[-1]) for one in lessons)
            return super().train(lessons, *others)

    make(configure(folder, **SHORT_REPLIES), "scores", models=Recording)
    assert taught == {(False, "A van stops at <2.0 seconds>.")}
    assert {"observe", "recite", "judged"} <= set(table(folder, "scores").system)

    with pytest.raises(RorError, match="Set `sees: facts` under specialists"):
        make(configure(folder, specialists={"reason": {"sees": "both"}}), "frames")
