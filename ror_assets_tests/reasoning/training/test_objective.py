"""The shared prefix against transformers' own forward pass and loss, one sample at a time and from the pixels."""

from dataclasses import replace

import pytest
import torch

from ror_assets.errors import RorError
from ror_assets.project.settings.training import LoraSettings, TrainingSettings
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.lora import add_lora
from ror_assets.reasoning.training.objective import Objective, example_for
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.video.frames import decode_clip
from ror_assets.vlm.local.families import qwen3_5
from ror_assets.vlm.local.families.llama import Llama
from ror_assets.vlm.local.families.qwen3_vl import Qwen3VL
from ror_assets.vlm.local.network import Network

BOTH = ["smolvlm", "qwen"]
FAMILIES = [*BOTH, "qwen2_5_vl", "qwen3_vl"]


def adapted(model, stores, **lora):
    """With random weights in both LoRA factors: a new adapter's second is zero, and so is its first's gradient."""
    network = Network(model, stores)
    add_lora(network, LoraSettings(rank=4, alpha=6, **lora), seed=0)
    generator = torch.Generator().manual_seed(1)
    for name, weight in network.model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=0.05, generator=generator)
    return network


def take_gradients(network):
    gradients = {name: weight.grad for name, weight in network.model.named_parameters() if weight.requires_grad}
    network.model.zero_grad()
    return gradients


def plain(network, lesson, loss_mean="token"):
    with torch.no_grad():
        prefix = network.live_prefix(lesson.clip)
    if lesson.clip:
        pixels = network.family.inputs(lesson.clip, decode_clip(lesson.clip))
        prefix = replace(prefix, features=None, pixels=dict(pixels))
    losses, weights = [], []
    for target in lesson.targets:
        opening = network.thinking_prefix(prefix, lesson.clip) if target.thinking else prefix
        example = example_for(network, opening, target)
        inputs = network.plain_inputs(opening, example.prompt + example.target)
        labels = inputs["input_ids"].clone()
        labels[:, : -len(example.target)] = -100
        losses.append(network.model(**inputs, labels=labels, use_cache=False).loss)
        weights.append(len(example.target) if loss_mean == "token" else 1)
    loss = sum(loss * weight for loss, weight in zip(losses, weights, strict=True)) / sum(weights)
    loss.backward()
    return loss.item(), take_gradients(network)


def fast(network, lesson, **settings):
    loss, weight = Objective(network, TrainingSettings(**{"loss_mean": "token"} | settings)).add(lesson)
    return float(loss / weight), {name: gradient / weight for name, gradient in take_gradients(network).items()}


def assert_same(found, expected, tolerance=1e-4):
    assert found[0] == pytest.approx(expected[0], rel=tolerance / 10)
    for name, gradient in expected[1].items():
        assert (found[1][name] - gradient).norm() < tolerance * gradient.norm(), name


@pytest.mark.parametrize("kind", [*FAMILIES, "qwen3_8"])
@pytest.mark.parametrize("checkpointing", [False, True])
def test_any_group_size_gives_the_plain_loss_and_gradients(tiny, stores, lessons, kind, checkpointing):
    network = adapted(tiny(kind), stores)
    expected = plain(network, lessons[0])
    for tokens in (4096, 80, 1):
        assert_same(fast(network, lessons[0], tokens_per_pass=tokens, gradient_checkpointing=checkpointing), expected)


@pytest.mark.parametrize("kind", [*FAMILIES, "llama"])
def test_a_lesson_without_a_clip_gives_the_plain_gradients(tiny, stores, lessons, kind):
    network, blind = adapted(tiny(kind), stores), Lesson(None, lessons[0].targets)
    assert_same(fast(network, blind), plain(network, blind))


@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize("checkpointing", [False, True])
def test_gradients_reach_an_adapted_vision_tower(tiny, stores, lessons, kind, checkpointing):
    network = adapted(tiny(kind), stores, vision_blocks=1, rslora=True)
    expected = plain(network, lessons[0])
    assert any("vis" in name for name in expected[1])
    settings = {"lora": LoraSettings(vision_blocks=1), "tokens_per_pass": 80, "gradient_checkpointing": checkpointing}
    assert_same(fast(network, lessons[0], **settings), expected)
    assert not list(stores.features.rglob("*.safetensors"))


def test_targets_can_weigh_alike_and_be_longer_than_a_block_of_logits(tiny, stores, lessons):
    network = adapted(tiny("smolvlm"), stores)
    lesson = Lesson(lessons[0].clip, (*lessons[0].targets, Target("Go on.", "The bus turns left. " * 70)))
    assert_same(fast(network, lesson, loss_mean="target"), plain(network, lesson, "target"))


@pytest.mark.parametrize("checkpointing", [False, True])
def test_another_architecture_takes_the_plain_path_and_says_so(tiny, stores, lessons, capsys, checkpointing):
    network = adapted(tiny("llava"), stores)
    assert "plain path" in capsys.readouterr().err
    expected = plain(network, lessons[0])
    assert_same(fast(network, lessons[0], gradient_checkpointing=checkpointing), expected)


@pytest.mark.parametrize("kind", BOTH)
def test_four_bit_gradients_are_right_after_a_generate_call(tiny, stores, lessons, kind):
    from bitsandbytes.functional import dequantize_4bit

    network, dense = adapted(tiny(kind, quantization="nf4"), stores), adapted(tiny(kind), stores)
    packed = {name: weight for name, weight in network.model.named_parameters() if weight.dtype == torch.uint8}
    assert packed
    for name, weight in packed.items():
        dense.model.get_parameter(name).data = dequantize_4bit(weight.data, weight.quant_state).float()

    network.model.generate(input_ids=torch.tensor([[5, 6, 7]]), max_new_tokens=2, do_sample=False)
    assert_same(fast(network, lessons[0]), plain(dense, lessons[0]))


@pytest.mark.parametrize("kind", BOTH)
def test_bf16_stays_near_fp32(tiny, stores, lessons, kind):
    loss, gradients = fast(adapted(tiny(kind, precision="bf16"), stores), lessons[0], gradient_checkpointing=True)
    exact_loss, exact = plain(adapted(tiny(kind), stores), lessons[0])
    flat = [torch.cat([side[name].flatten() for name in exact]) for side in (gradients, exact)]
    assert loss == pytest.approx(exact_loss, rel=0.01)
    assert flat[0].dtype == torch.float32
    assert torch.cosine_similarity(*flat, dim=0) > 0.98


@pytest.mark.parametrize("kind", BOTH)
def test_the_prefix_is_computed_once_for_all_groups_and_twice_under_checkpointing(tiny, stores, lessons, kind):
    network, lesson, seen = adapted(tiny(kind), stores), lessons[0], []
    prefix = network.prefix(lesson.clip)
    tokens = len(prefix.ids) + sum(len(example_for(network, prefix, target).inputs) for target in lesson.targets)
    network.decoder.layers[0].input_layernorm.register_forward_hook(lambda _, inputs, out: seen.append(len(out)))
    for checkpointing in (False, True):
        seen.clear()
        fast(network, lesson, tokens_per_pass=1, gradient_checkpointing=checkpointing)
        assert sum(seen) == tokens * (1 + checkpointing)


def test_padded_rows_count_against_the_tokens_of_a_pass(tiny, stores, monkeypatch):
    shapes, scan = [], qwen3_5.qwen.torch_chunk_gated_delta_rule

    def recorded(query, *arguments, **options):
        shapes.append(query.shape[0] * query.shape[1])
        return scan(query, *arguments, **options)

    monkeypatch.setattr(qwen3_5.qwen, "torch_chunk_gated_delta_rule", recorded)
    targets = (Target("Go on.", "bus " * 200), *(Target(f"{n}?", "No") for n in range(11)))
    fast(adapted(tiny("qwen"), stores), Lesson(None, targets), tokens_per_pass=512)
    assert 200 < max(shapes) <= 512


def test_layers_that_would_train_wrongly_are_found_before_the_first_step(
    tiny, stores, lessons, tmp_path, capsys, monkeypatch
):
    def train(folder):
        return train_adapter(
            lessons[2:], (), tiny("qwen3_vl"), TrainingSettings(epochs=2), stores, tmp_path / folder, 0
        )

    sound = train("sound")
    monkeypatch.setattr(Qwen3VL, "mix", staticmethod(Llama.mix))  # Without the norms of queries and keys.
    rescued = train("rescued")
    assert "its gradients are" in capsys.readouterr().err
    assert (sound.shared_prefix, rescued.shared_prefix) == (True, False)
    assert rescued.train_loss[-1].value == pytest.approx(sound.train_loss[-1].value, rel=1e-4)


def test_a_whole_run_equals_a_plain_adamw_loop(tiny, stores, lessons, tmp_path):
    settings = TrainingSettings(
        loss_mean="token", epochs=3, clips_per_step=2, schedule="constant", warmup=0, weight_decay=0.1
    )
    halves = [Lesson(lessons[0].clip, targets) for targets in (lessons[0].targets[:1], lessons[0].targets[1:])]
    adapter = train_adapter(halves, (), tiny("smolvlm"), settings, stores, tmp_path, seed=5)

    network = Network(tiny("smolvlm"), stores)
    add_lora(network, settings.lora, seed=5)
    weights = {name: weight for name, weight in network.model.named_parameters() if weight.requires_grad}
    optimiser, losses = torch.optim.AdamW(weights.values(), settings.learning_rate, weight_decay=0.1), []
    for _ in range(3):
        loss, gradients = plain(network, lessons[0])
        for name, weight in weights.items():
            weight.grad = gradients[name]
        assert torch.nn.utils.clip_grad_norm_(weights.values(), 1) > 1
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss)

    assert [loss.value for loss in adapter.train_loss] == pytest.approx(losses, rel=1e-5)
    for name, weight in Network(tiny("smolvlm"), stores, adapter.path).model.named_parameters():
        if name in weights:
            assert (weight - weights.pop(name)).norm() < 1e-3 * weight.norm(), name
    assert not weights


def test_lora_covers_attention_linear_attention_and_the_mlp_and_nothing_else(tiny, stores):
    names = set(take_gradients(adapted(tiny("qwen"), stores)))
    assert all(".language_model.layers." in name for name in names)
    assert {name.split(".")[-4] for name in names} == {
        *("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"),
        *("in_proj_qkv", "in_proj_z", "in_proj_a", "in_proj_b", "out_proj"),
    }


def test_more_vision_blocks_than_the_tower_has_are_refused(tiny, stores):
    with pytest.raises(RorError, match=r"vision_blocks is 4.* has 1 "):
        adapted(tiny("qwen"), stores, vision_blocks=4)


def test_a_target_past_the_context_is_refused_and_not_cut(tiny, stores):
    with pytest.raises(RorError, match="at most 8,192"):
        fast(adapted(tiny("llama"), stores), Lesson(None, (Target("Go on.", "bus " * 9000),)))
