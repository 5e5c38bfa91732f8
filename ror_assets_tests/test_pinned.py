"""Stored frames, replies and adapters are keyed by a constant that stands for the code that made them.

If a test here fails, that code now gives other results, and users' stores would go on serving the old ones. Undo the
change, or raise the constant and pin the new values under its new number. Raising it costs every user a retraining.
"""

from importlib.metadata import version

import pytest

from ror_assets.files import digest
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training import jobs
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.video import records
from ror_assets.video.frames import decode_clip
from ror_assets.video.probe import probe
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Choice, Request
from ror_assets.vlm.local import checkpoint
from ror_assets.vlm.server import model as served
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.video_files import write_video

CHOICE = Choice("Does a car stop?", ("Yes", "No"))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Lossless, so that no encoder's version shows."""
    path = write_video(tmp_path_factory.mktemp("clip") / "a.mkv", frames=23, codec="ffv1")
    return records.Clip(probe(path), FrameSettings(count=4, size=64))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    if not version("transformers").startswith("5.27."):
        pytest.skip("pinned under transformers 5.27; another version has other keys, so pin it anew")
    from ror_assets_tests.tiny_models import tiny_smolvlm

    return ModelSettings(name=str(tiny_smolvlm(tmp_path_factory.mktemp("model"))), device="cpu")


def test_the_frames_of_a_clip(clip):
    frames = decode_clip(clip)
    pinned = {1: ((0, 7, 15, 22), (4, 38, 64, 3), (0.0, 0.7, 1.5, 2.2), [73.3, 175.6, 200.4, 140.9])}
    indices, shape, times, brightness = pinned[records.FRAME_FORMAT]
    assert (frames.indices, frames.images.shape) == (indices, shape)
    assert frames.times == pytest.approx(times)
    assert frames.images[:, :, :24].mean(axis=(1, 2, 3)) == pytest.approx(brightness, abs=0.5)


def test_what_a_local_model_is_shown(tiny, clip, tmp_path):
    with open_model(tiny, Stores(tmp_path)) as model:
        ((yes, _),) = next(model.choose([Batch(clip, (CHOICE,))]))
    assert yes == pytest.approx({1: 0.31759}[checkpoint.PROMPT_FORMAT], rel=2e-3)


def test_what_a_server_is_sent(clip, tmp_path):
    with MockServer(lambda call: "Yes") as server:
        settings = ModelSettings(name="mock", server={"url": server.url, "kind": "vllm"})
        with open_model(settings, Stores(tmp_path)) as model:
            next(model.generate([Batch(clip, (Request("Does a car stop?", 5),))]))
    call = server.calls[-1]
    sent = [part.get("text", part["type"]) for part in call.parts], len(call.images), call.body | {"messages": None}
    assert digest(sent)[:12] == {1: "b36cfcc74976"}[served._VERSION], sent


def test_what_a_training_gives(tiny, clip, tmp_path):
    lessons = [Lesson(clip, (Target("Does a car stop?", "Yes"), Target("Why?", "A bus turns.", thinking="It turns.")))]
    settings = TrainingSettings(epochs=3, learning_rate=0.01, loss_mean="token")
    adapter = train_adapter(lessons, [], tiny, settings, Stores(tmp_path), tmp_path / "adapters", 0)
    assert [loss.value for loss in adapter.train_loss] == pytest.approx(
        {1: [7.0592, 4.8722, 3.5899]}[jobs.TRAINER_FORMAT], rel=2e-3
    )
