import functools

import av
import numpy as np
import pytest

from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets_tests import tiny_models


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The settings of a tiny model, by the name of its architecture."""

    @functools.cache
    def folder(name):
        return getattr(tiny_models, f"tiny_{name}")(tmp_path_factory.mktemp(name))

    return lambda name, **changes: ModelSettings(name=str(folder(name)), device="cpu", **changes)


@pytest.fixture
def stores(tmp_path):
    return Stores(tmp_path / "stores")


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Three videos of coloured blocks, each of 24 frames at 2 a second, shown as four frames of 128 px."""
    made = []
    for seed in range(3):
        path = tmp_path_factory.mktemp("videos") / f"{seed}.mp4"
        with av.open(path, "w") as container:
            stream = container.add_stream("mpeg4", rate=2, width=256, height=128)
            for blocks in np.random.default_rng(seed).integers(0, 256, (24, 4, 8, 3), dtype=np.uint8):
                image = blocks.repeat(32, axis=0).repeat(32, axis=1)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
            container.mux(stream.encode())
        made.append(Clip(probe(path), FrameSettings(count=4, size=128)))
    return made
