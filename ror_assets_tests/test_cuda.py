"""On a GPU, tiny random models give what they give on the CPU, where the other tests hold them to transformers."""

from functools import cache

import pytest

from ror_assets.preflight.planning.demand import Asked, Demand
from ror_assets.preflight.planning.trial import Trial
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.scoring.bertscore import BertScore
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Choice, Request, Sampling
from ror_assets.vlm.sampling import as_advised
from ror_assets_tests.video_files import write_clip

pytestmark = pytest.mark.cuda

GPU = "cuda"
FAMILIES = ["qwen", "smolvlm", "qwen2_5_vl", "qwen3_vl"]
REQUESTS = (Request("Does a car stop?", 9), Request("Describe it. " * 30, 40), Request("?", 3))
CHOICES = (Choice("Does a car stop?", ("Yes", "No")), Choice("Which?", ("A", "B", "C")))
TARGETS = (Target("Does a car stop?", "Yes"), Target("Why?", "B", thinking="The red bus turns left."))


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    # cuDNN's convolutions otherwise keep only 10 bits of an fp32 number's 23.
    monkeypatch.setattr("torch.backends.cudnn.allow_tf32", False)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from ror_assets_tests import tiny_models

    folder = cache(lambda family: getattr(tiny_models, f"tiny_{family}")(tmp_path_factory.mktemp(family)))
    return lambda family, device, **changes: ModelSettings(name=str(folder(family)), device=device, **changes)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return [write_clip(tmp_path_factory.mktemp("videos") / "clip.mp4", count=4, seed=seed) for seed in range(2)]


@pytest.fixture
def new_stores(tmp_path_factory):
    """The device is no part of a stored reply's key, so each side needs stores of its own."""
    return lambda: Stores(tmp_path_factory.mktemp("stores"))


@pytest.fixture
def ask(clips, new_stores):
    def answers(settings, requests=REQUESTS, adapter=None):
        with open_model(settings, new_stores(), adapter) as model:
            replies = model.generate(Batch(clip, requests) for clip in (*clips, None))
            texts = [reply.thinking + reply.text for batch in replies for reply in batch]
            assert model.model.load().network.shares_prefix, "it fell back to the plain path"
            chosen = model.choose(Batch(clip, CHOICES) for clip in clips)
            return texts, [chance for batch in chosen for chances in batch for chance in chances]

    return answers


@pytest.fixture
def train(clips, new_stores):
    def trained(model, **settings):
        stores, lessons = new_stores(), [Lesson(clip, TARGETS) for clip in clips]
        adapter = train_adapter(lessons, (), model, TrainingSettings(**settings), stores, stores.root / "adapters", 0)
        assert adapter.shared_prefix, "it fell back to the plain path"
        return adapter

    return trained


@pytest.mark.parametrize("family", FAMILIES)
def test_fp32_gives_the_cpus_text_and_probabilities(tiny, ask, family):
    texts, chances = ask(tiny(family, "cpu"))
    assert ask(tiny(family, GPU, precision="fp32")) == (texts, pytest.approx(chances, abs=1e-3))


@pytest.mark.parametrize("quantization", [None, "nf4"])
@pytest.mark.parametrize("family", FAMILIES)
def test_bf16_stays_near_fp32(tiny, ask, family, quantization):
    _, chances = ask(tiny(family, "cpu", quantization=quantization), REQUESTS[:1])
    assert ask(tiny(family, GPU, precision="bf16", quantization=quantization))[1] == pytest.approx(chances, abs=0.1)


def test_sampled_thinking_follows_its_seed(tiny, ask):
    first, again, other = (
        ask(tiny("qwen", GPU), (as_advised(Request("Why?", 24, seed=seed, thinking=True), Sampling(1, 1, 20, 1.5)),))[0]
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_training_starts_from_the_cpus_loss_and_lowers_it(tiny, train, family, checkpointing):
    settings = {"epochs": 4, "clips_per_step": 2, "gradient_checkpointing": checkpointing}
    expected, found = (train(tiny(family, device, precision="fp32"), **settings).train_loss for device in ("cpu", GPU))
    assert found[0].value == pytest.approx(expected[0].value, rel=1e-3)
    assert found[-1].value < found[0].value


@pytest.mark.parametrize("quantization", [None, "nf4"])
def test_an_adapter_trained_in_bf16_changes_the_answers(tiny, train, ask, quantization):
    model = tiny("qwen", GPU, precision="bf16", quantization=quantization)
    adapter = train(model, epochs=6, clips_per_step=2, learning_rate=5e-3)
    assert adapter.train_loss[-1].value < adapter.train_loss[0].value
    assert ask(model, adapter=adapter.path)[1][0] > ask(model)[1][0], "Yes was taught"


def test_two_gpus_train_as_one_does(tiny, train):
    import torch

    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    model = tiny("qwen", "auto", precision="fp32")
    one, two = (train(model, epochs=3, clips_per_step=2, processes=count).train_loss for count in (1, 2))
    assert [loss.value for loss in two] == pytest.approx([loss.value for loss in one], rel=1e-2)


def test_bertscore_is_the_cpus(tmp_path):
    from ror_assets_tests.tiny_roberta import tiny_roberta

    model, pairs = tiny_roberta(tmp_path), (["A car stops.", "The bus turns"], ["A car turns left.", "A bus"])
    expected, found = (BertScore(None, ScoringSettings(**model, device=device)).f1(*pairs) for device in ("cpu", GPU))
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_trial_measures_the_gpu(tiny, clips, tmp_path):
    model, trial = tiny("qwen", GPU), Trial(tmp_path, seed=0)
    training = Demand("adapter", model, tmp_path, training=TrainingSettings(), lessons=(Lesson(clips[0], TARGETS),))
    answering = Demand("answers", model, tmp_path, calls=[[Asked(Batch(clips[0], REQUESTS), (9, 40, 3))]])
    for measured in map(trial.measure, (training, answering)):
        assert measured.error == ""
        assert min(measured.tokens, measured.seconds, measured.peak_bytes, measured.pace) > 0
