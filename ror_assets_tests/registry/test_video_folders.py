import os
from pathlib import Path

import pytest
from mlflow.pyfunc.scoring_server import get_cmd

from ror_assets.errors import RorError
from ror_assets.registry.video_folders import VARIABLE, allowed_video


def test_a_served_system_reads_nothing_until_folders_are_named(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    assert allowed_video("clip.mp4") == Path("clip.mp4")
    for name, value in get_cmd("models:/any/1")[1].items() - os.environ.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(RorError, match=VARIABLE):
        allowed_video("clip.mp4")


def test_only_what_lies_in_the_named_folders_is_read(tmp_path, monkeypatch):
    for name in ("north/a.mp4", "south/b.mp4", "north-private/c.mp4"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    (tmp_path / "north/link.mp4").symlink_to(tmp_path / "north-private/c.mp4")
    monkeypatch.setenv(VARIABLE, os.pathsep.join([str(tmp_path / "north"), str(tmp_path / "south")]))
    assert allowed_video(str(tmp_path / "north/a.mp4")) == tmp_path / "north/a.mp4"
    assert allowed_video("b.mp4") == tmp_path / "south/b.mp4"
    private = tmp_path / "north-private"
    for asked in (private / "c.mp4", private / "none.mp4", "../north-private/c.mp4", tmp_path / "north/link.mp4", "\0"):
        with pytest.raises(RorError, match="outside the folders"):
            allowed_video(str(asked))
