from contextlib import ExitStack, closing

import numpy as np
import pytest

from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.encode import write_video
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets.vlm.server.model import ServerModel
from ror_assets_tests.mock_server import MockServer


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    return lambda *arguments, **options: stack.enter_context(MockServer(*arguments, **options))


@pytest.fixture
def connect(stack, tmp_path):
    def model_on(server, adapter=None, **options):
        settings = ModelSettings(name="mock", server={"url": server.url, "kind": "vllm", "retries": 0} | options)
        return stack.enter_context(closing(ServerModel(settings, Stores(tmp_path / "stores"), adapter)))

    return model_on


@pytest.fixture
def film(tmp_path):
    """A grey clip whose frames start at `edges`, the last of which ends it."""

    def clip(shade=0, edges=tuple(step / 10 for step in range(41)), **choice):
        path = tmp_path / f"{shade}.mp4"
        write_video(path, [np.full((32, 48, 3), shade, np.uint8)] * (len(edges) - 1), list(edges))
        return Clip(probe(path), FrameSettings(count=4, size=48), **choice)

    return clip


@pytest.fixture
def adapter(tmp_path):
    folder = tmp_path / "adapters" / "reason_adapter" / "0123abcd"
    folder.mkdir(parents=True)
    (folder / "adapter_model.safetensors").write_text("weights")
    return folder
