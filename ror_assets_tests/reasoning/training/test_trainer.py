import gc
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
import torch
from safetensors.torch import load_file

from ror_assets.errors import RorError
from ror_assets.project.settings.training import LoraSettings, TrainingSettings
from ror_assets.reasoning.training import loop
from ror_assets.reasoning.training.adapters import CONFIG, RECORD, WEIGHTS, read_adapter
from ror_assets.reasoning.training.decoder import Decoder
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.objective import example_for
from ror_assets.reasoning.training.trainer import as_long_as, train_adapter
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Request
from ror_assets.vlm.local.families.smolvlm import SmolVLM
from ror_assets.vlm.local.network import Network

KILLED_WHILE_SAVING = """
import itertools, os, pickle, signal, sys, torch
from ror_assets.reasoning.training.trainer import train_adapter

saves, save = itertools.count(1), torch.save

def save_or_die(state, path):
    if next(saves) == 6:
        path.write_bytes(b"half a checkpoint")
        os.kill(os.getpid(), signal.SIGKILL)
    save(state, path)

torch.save = save_or_die
train_adapter(*pickle.load(sys.stdin.buffer))
"""


@pytest.fixture
def train(tiny, lessons, stores, tmp_path):
    def run(model="smolvlm", folder="adapters", taught=lessons, validation=lessons[2:], seed=0, **settings):
        model = tiny(model) if isinstance(model, str) else model
        settings = {"epochs": 1} | settings
        return train_adapter(taught, validation, model, TrainingSettings(**settings), stores, tmp_path / folder, seed)

    return run


def weights(adapter):
    return torch.cat([weight.flatten() for _, weight in sorted(load_file(adapter.path / WEIGHTS).items())])


def assert_close(found, expected):
    assert found.path.name == expected.path.name
    assert (weights(found) - weights(expected)).norm() < 1e-4 * weights(expected).norm()
    for curve in ("train_loss", "validation_loss"):
        values = ([loss.value for loss in getattr(adapter, curve)] for adapter in (found, expected))
        assert next(values) == pytest.approx(next(values), rel=1e-5)


@pytest.mark.parametrize(("kind", "quantization"), [("smolvlm", None), ("qwen", "nf4")])
def test_a_reloaded_adapter_answers_as_it_was_taught(train, tiny, lessons, stores, kind, quantization):
    model, seen = tiny(kind, quantization=quantization), [lesson.clip for lesson in lessons[:2]]
    taught = [
        Lesson(clip, (Target("What turns?", answer), Target("Why?", "Yes", thinking=f"{answer} stops")))
        for clip, answer in zip(seen, ("The red bus", "A pedestrian"), strict=True)
    ]
    adapter = train(model, taught=taught, validation=(), epochs=40, clips_per_step=2, learning_rate=5e-3)

    requests = (Request("What turns?", max_tokens=20), Request("Why?", max_tokens=20, thinking=True))
    with open_model(model, stores, adapter.path) as specialist:
        replies = list(specialist.generate(Batch(clip, requests) for clip in seen))
    assert [[(reply.thinking.strip(), reply.text, reply.finish) for reply in pair] for pair in replies] == [
        [("", "The red bus", "stop"), ("The red bus stops", "Yes", "stop")],
        [("", "A pedestrian", "stop"), ("A pedestrian stops", "Yes", "stop")],
    ]
    assert adapter.logit_change > 0.1


@pytest.mark.parametrize("kind", ["smolvlm", "qwen"])
def test_training_and_answering_prompts_are_equal_token_for_token(tiny, lessons, stores, kind):
    network, clip = Network(tiny(kind), stores), lessons[0].clip
    prefix = network.prefix(clip)
    for target in lessons[0].targets[1:3]:
        fed = []

        def record(module, inputs, fed=fed):
            if isinstance(module, torch.nn.Embedding) and module.num_embeddings == network.head.out_features:
                fed.extend(inputs[0].flatten().tolist())

        request = Request(target.prompt, max_tokens=1, thinking=target.thinking is not None)
        with open_model(tiny(kind), stores) as model:
            model.model.load()
            with torch.nn.modules.module.register_module_forward_pre_hook(record):
                list(model.generate([Batch(clip, (request,))]))
        assert tuple(fed) == prefix.ids + example_for(network, prefix, target).prompt


def test_the_record_tells_how_the_adapter_was_made(train):
    adapter = train(epochs=2, lora=LoraSettings(rank=2))
    assert read_adapter(adapter.path) == adapter
    assert (adapter.clips, adapter.targets, adapter.shared_prefix) == (3, 9, True)
    assert adapter.recipe["training"]["lora"]["rank"] == 2
    assert [loss.step for loss in adapter.train_loss] == [1, 2, 3, 4, 5, 6]
    assert [loss.step for loss in adapter.validation_loss] == [0, 3, 6]
    assert adapter.validation_loss[2].value < adapter.validation_loss[0].value
    assert [path for path in adapter.path.parent.iterdir() if path.is_dir()] == [adapter.path]


def test_training_stops_when_validation_stalls_and_keeps_the_best_epoch(train):
    taught, contrary = ([Lesson(None, (Target("Does a car stop?", answer),))] for answer in ("Yes", "No"))
    run = partial(train, "llama", taught=taught, learning_rate=0.02, schedule="constant", warmup=0)
    adapter = run(validation=contrary, epochs=30, patience=2)
    losses = [loss.value for loss in adapter.validation_loss]
    assert adapter.best_epoch == losses.index(min(losses[1:])) == len(adapter.train_loss) - 2 < 20
    stopped_there = run(validation=(), **as_long_as(adapter, TrainingSettings()).model_dump(include={"epochs"}))
    assert torch.equal(weights(adapter), weights(stopped_there))
    assert run(validation=taught, epochs=30, patience=2).path != adapter.path


def test_only_what_can_change_the_weights_trains_again(train, tiny, lessons, monkeypatch):
    first = train()
    monkeypatch.setattr(loop, "train", lambda job, team: 1 / 0)
    assert train(tiny("smolvlm", batch_size=1), taught=lessons[::-1], tokens_per_pass=7, checkpoint_minutes=0) == first
    assert train(validation=()) == first

    reworded = [*lessons[1:], replace(lessons[0], targets=(Target("Does a car stop?", "No"), *lessons[0].targets[1:]))]
    changes = [{"seed": 1}, {"learning_rate": 0.5}, {"taught": reworded}, {"model": "qwen"}]
    for change in [*changes, {"model": tiny("smolvlm", quantization="nf4")}]:
        with pytest.raises(ZeroDivisionError):
            train(**change)


def test_a_clip_is_encoded_once_over_all_steps_and_specialists(train, tiny, lessons, monkeypatch):
    shown, inputs = [], SmolVLM.inputs
    monkeypatch.setattr(SmolVLM, "inputs", lambda self, clip, frames: shown.append(clip) or inputs(self, clip, frames))
    train(taught=lessons[:1], validation=(), epochs=2, targets_per_step=2)
    train(tiny("smolvlm", quantization="nf4"), taught=lessons[:1], validation=())
    assert shown.count(lessons[0].clip) == 1


def test_blind_plain_path_and_vision_adapters_train(train, lessons):
    blind = train(taught=[Lesson(None, lessons[0].targets)], validation=())
    plain = train("llava")
    vision = train("qwen", lora=LoraSettings(vision_blocks=1))
    assert (blind.clips, plain.shared_prefix) == (0, False)
    tower = [weight for name, weight in load_file(vision.path / WEIGHTS).items() if "visual" in name]
    assert tower
    assert all(weight.any() for weight in tower)
    assert min(adapter.logit_change for adapter in (blind, plain, vision)) > 0


def test_the_model_is_freed_before_the_next_loads(train):
    def models():
        return sum(type(thing).__name__ == "SmolVLMForConditionalGeneration" for thing in gc.get_objects())

    gc.collect()
    before = models()
    train(gradient_checkpointing=True)
    assert models() <= before


@pytest.mark.slow
def test_a_run_killed_while_saving_resumes_to_the_unbroken_result(train, tiny, lessons, stores, tmp_path, capsys):
    settings = {"epochs": 2, "targets_per_step": 3, "checkpoint_minutes": 0}
    job = (lessons, lessons[2:], tiny("qwen"), TrainingSettings(**settings), stores, tmp_path / "broken", 0)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING], input=pickle.dumps(job))
    assert killed.returncode == -signal.SIGKILL

    resumed = train("qwen", "broken", **settings)
    assert "at step 5 of 8" in capsys.readouterr().err
    unbroken = train("qwen", "unbroken", **settings)
    assert torch.equal(weights(resumed), weights(unbroken))
    assert resumed == replace(unbroken, path=resumed.path)


@pytest.mark.slow
def test_two_processes_give_the_result_of_one(train):
    # Three clips, two a step: every other step leaves the second process without one.
    settings = {"epochs": 2, "clips_per_step": 2}
    on_interrupt = signal.getsignal(signal.SIGINT)
    assert_close(train("qwen", "two", processes=2, **settings), train("qwen", "one", **settings))
    assert signal.getsignal(signal.SIGINT) is on_interrupt


@pytest.mark.slow
def test_an_error_in_one_process_ends_all_and_reaches_the_user(train, lessons):
    too_long = Lesson(None, (Target("Go on.", "bus " * 9000),))
    with pytest.raises(RorError, match="at most 8,192"):
        train(taught=[lessons[0], too_long], processes=2, clips_per_step=2)


def test_processes_cannot_share_one_named_gpu(train, tiny):
    with pytest.raises(RorError, match="CUDA_VISIBLE_DEVICES"):
        train(tiny("qwen").model_copy(update={"device": "cuda:1"}), processes=2, clips_per_step=2)


def limit_memory(monkeypatch, fits):
    """A pass that does not fit fails halfway back through the layers, when some gradients have been added."""
    suffixes = Decoder.suffixes
    monkeypatch.setattr(loop, "gradient_disagreement", lambda _: None)

    def run_out(gradient):
        raise torch.OutOfMemoryError

    def limited(decoder, embeddings, positions, lengths, states):
        if torch.is_grad_enabled() and not fits(decoder, lengths):
            with decoder.model.layers[0].mlp.act_fn.register_forward_hook(
                lambda _, inputs, output: output.register_hook(run_out) and None
            ):
                return suffixes(decoder, embeddings, positions, lengths, states)
        return suffixes(decoder, embeddings, positions, lengths, states)

    monkeypatch.setattr(Decoder, "suffixes", limited)


@pytest.mark.parametrize(
    ("fits", "remedy"),
    [(lambda _, lengths: len(lengths) == 1, "tokens a pass"), (lambda decoder, _: decoder.checkpointing, "checkpoint")],
)
def test_running_out_of_memory_changes_no_result(train, monkeypatch, capsys, fits, remedy):
    roomy = train(folder="roomy")
    limit_memory(monkeypatch, fits)
    assert_close(train(folder="tight"), roomy)
    assert remedy in capsys.readouterr().err.splitlines()[-1]


def test_when_nothing_fits_the_error_says_what_to_lower(train, monkeypatch):
    limit_memory(monkeypatch, lambda *_: False)
    with pytest.raises(RorError, match="Lower the frames' count or size"):
        train()


def test_a_diverged_run_leaves_no_adapter(train, tmp_path):
    with pytest.raises(RorError, match="Lower learning_rate"):
        train(learning_rate=1e30)
    assert not list(tmp_path.rglob(WEIGHTS))


def test_no_targets_is_an_error(train):
    with pytest.raises(RorError, match="nothing to train on"):
        train(taught=[Lesson(None, ())])


def test_a_damaged_record_beside_sound_weights_is_named(train):
    (train().path / RECORD).write_text("[]")
    with pytest.raises(RorError, match="not an adapter's record"):
        train()


def test_a_damaged_adapter_is_trained_again_and_kept_aside(train, lessons, capsys):
    first = train("llama", taught=[Lesson(None, lessons[2].targets)], validation=())
    sound = {file.name: file.read_bytes() for file in first.path.iterdir()}
    for name, content in [(WEIGHTS, sound[WEIGHTS][:-9]), (WEIGHTS, sound[WEIGHTS][:-9] + bytes(9)), (CONFIG, b"{")]:
        (first.path / name).write_bytes(content)
        assert train("llama", taught=[Lesson(None, lessons[2].targets)], validation=()) == first
        assert (first.path / name).read_bytes() == sound[name]
        assert (first.path.with_suffix(".damaged") / name).read_bytes() == content
        assert "trained again" in capsys.readouterr().err


def test_the_umask_decides_who_can_read_an_adapter(train, lessons):
    before = os.umask(0o027)
    try:
        adapter = train("llama", taught=[Lesson(None, lessons[2].targets)], validation=())
    finally:
        os.umask(before)
    assert {file.stat().st_mode & 0o777 for file in adapter.path.iterdir()} == {0o640}
