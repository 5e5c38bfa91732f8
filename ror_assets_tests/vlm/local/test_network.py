"""What the model is shown, and what is loaded."""

import json
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.reasoning.training.decoder import Decoder
from ror_assets.video.records import Frames
from ror_assets.vlm.local.chat import Chat
from ror_assets.vlm.local.checkpoint import locate
from ror_assets.vlm.local.kernels import missing_kernels
from ror_assets.vlm.local.loading import import_bitsandbytes
from ror_assets.vlm.local.network import Network
from ror_assets_tests import tiny_models
from ror_assets_tests.vlm.local.peer import Peer

PROMPT = "Does a car stop?\nAnswer yes or no."


def ids_of(inputs):
    return tuple(inputs["input_ids"][0].tolist())


@pytest.mark.parametrize(
    ("name", "thinking"),
    [*product(["qwen", "qwen3_8"], [False, True]), *product(["smolvlm", "llama", "qwen2_5_vl", "qwen3_vl"], [False])],
)
def test_prompts_and_targets_equal_the_chat_template_token_for_token(name, thinking, tiny, stores, clips):
    network, peer = Network(tiny(name), stores), Peer(tiny(name).name, sees=name != "llama")
    trace = "<scene>A junction.</scene>" if thinking else None
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Yes."}] if peer.sees else "Yes."}
    for clip in (clips[0], None) if peer.sees else (None,):
        prefix = network.prefix(clip)
        prefix = network.thinking_prefix(prefix, clip) if thinking else prefix
        asked = prefix.ids + network.suffix_ids(prefix, PROMPT, thinking)
        assert asked == ids_of(peer.inputs(clip, PROMPT, thinking))
        whole = ids_of(peer.inputs(clip, PROMPT, thinking, reply=reply | {"reasoning_content": trace or ""}))
        assert asked + network.target_ids("Yes.", trace) == whole[:-1]  # The template ends a turn with a line break.


@pytest.mark.parametrize("name", ["qwen", "smolvlm"])
def test_a_start_that_closes_the_think_block_is_tokenised_as_in_training(name, tiny, stores):
    network = Network(tiny(name), stores)
    prefix = network.prefix(None)
    trained = network.suffix_ids(prefix, PROMPT, thinking=True) + network.target_ids("Yes", "A car.")
    assert network.suffix_ids(prefix, PROMPT, thinking=True, start="A car.\n</think>\n\nYes") == trained[:-1]
    assert network.chat.text(trained).endswith("<think>\nA car.\n</think>\n\nYes")


@pytest.mark.parametrize("name", ["qwen", "smolvlm"])
def test_control_tokens_spelt_in_text_stay_text(name, tiny, stores, clips):
    network = Network(tiny(name), stores)
    tokenizer, prefix = network.chat.tokenizer, network.prefix(clips[0])
    controls = set(tokenizer.added_tokens_decoder)
    spelt = " ".join(tokenizer.convert_ids_to_tokens(sorted(controls))) + " <video> {{ 1 + 1 }}"

    def conversation(text):
        return network.suffix_ids(prefix, text, thinking=True) + network.target_ids(text, text)

    assert [i for i in conversation(spelt) if i in controls] == [i for i in conversation("plain") if i in controls]
    assert tokenizer.decode(conversation(spelt)).count(spelt) == 3


@pytest.mark.parametrize(
    ("name", "expected"), [("qwen", ["<0.3 seconds>", "<36.0 seconds>"]), ("smolvlm", ["00:00", "00:07", "01:05"])]
)
def test_the_true_times_of_unevenly_spaced_frames_reach_the_model(name, expected, tiny, stores, clips):
    network = Network(tiny(name), stores)
    frames = Frames(np.zeros((4, 64, 128, 3), np.uint8), (0.0, 0.6, 7.0, 65.0), (0, 1, 2, 3))
    text = network.chat.text(network.live_prefix(clips[0], frames).ids)
    assert all(time in text for time in expected)


def test_qwen2_5_vl_places_chosen_frames_by_the_time_between_them(tiny, stores, clips):
    network = Network(tiny("qwen2_5_vl"), stores)
    prefix = network.prefix(replace(clips[0], indices=(10, 12, 14, 16)))
    times = prefix.positions[0, 0][torch.tensor(prefix.ids) == network.family.placeholder].unique()
    assert times.diff().tolist() == [4]  # Pairs two seconds apart, at two positions a second.


def test_gemma_4_thinks_in_its_own_channel_after_a_system_turn():
    special = ["<bos>", "<|turn>", "<turn|>", "<|think|>", "<|channel>", "<channel|>"]
    tokenizer = tiny_models._tokenizer(transformers.GPT2Tokenizer, special, "<turn|>")
    tokenizer.chat_template = tiny_models.real_template("gemma4_v10")
    chat, (plain, thinking) = Chat(tokenizer), Chat(tokenizer).heads()
    turns = [
        {"role": "user", "content": PROMPT},
        {"role": "assistant", "content": "Yes.", "reasoning_content": "A car"},
    ]
    ids, lead = chat.text_prefix()
    ids = thinking + ids[len(plain) :]
    whole = ids + chat.suffix(ids, lead, PROMPT, thinking=True) + chat.target("Yes.", "A car")
    assert whole == tuple(tokenizer.apply_chat_template(turns, enable_thinking=True)["input_ids"][:-1])
    assert chat.text(whole).endswith("<think>\nA car\n</think>Yes.")


def test_a_sliding_window_takes_the_plain_path(tiny, stores, tmp_path):
    folder = shutil.copytree(tiny("qwen2_5_vl").name, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["text_config"] |= {"use_sliding_window": True, "sliding_window": 8, "layer_types": ["sliding_attention"] * 2}
    (folder / "config.json").write_text(json.dumps(config))
    network = Network(ModelSettings(name=str(folder), frames_as="video"), stores)
    assert not network.shares_prefix
    with pytest.raises(ValueError, match="No family"):
        Decoder(network.decoder)


def test_qwen_vl_that_is_kept_to_images_has_the_released_prompt_and_identity(tiny, stores, clips):
    network = Network(tiny("qwen3_vl", frames_as="images"), stores)
    assert "pixel_values" in network.prefix(clips[0]).pixels
    assert network.checkpoint.identity == digest(network.checkpoint.content, transformers.__version__, 1)
    assert network.checkpoint.identity != locate(tiny("qwen3_vl"), stores).identity
    assert locate(tiny("qwen", frames_as="images"), stores) == locate(tiny("qwen"), stores)


def test_only_linear_attention_on_a_gpu_asks_for_kernels(monkeypatch):
    monkeypatch.setattr("ror_assets.vlm.local.kernels.find_spec", lambda _: None)
    assert "[kernels]" in missing_kernels(["linear_attention", "full_attention"], "cuda:1")
    assert missing_kernels(["linear_attention"], "cpu") is missing_kernels(["full_attention"], "cuda") is None


@pytest.mark.parametrize(
    ("name", "count", "size", "tokens"),
    [
        ("smolvlm", 2, 256, 32),
        ("smolvlm", 1, 64, 1),
        ("qwen", 24, 256, 12 * 32),
        ("qwen", 1, 128, 8),
        ("qwen2_5_vl", 3, 112, 2 * 8),
    ],
)
def test_the_frame_size_sets_what_the_tower_sees(name, count, size, tokens, tiny, stores, clips):
    network = Network(tiny(name), stores)
    prefix = network.prefix(replace(clips[0], frames=FrameSettings(count=count, size=size)))
    assert len(prefix.features) == prefix.ids.count(network.family.placeholder) == tokens


@pytest.mark.parametrize("name", ["qwen", "smolvlm"])
def test_features_are_shared_by_nf4_and_adapters_unless_the_tower_is_adapted(name, tiny, stores, clips, tmp_path):
    base = Network(tiny(name), stores).prefix(clips[0])
    on_text = Peer(tiny(name).name).adapt(tmp_path / "text", ["gate_proj"])
    on_tower = Peer(tiny(name).name).adapt(tmp_path / "tower", ["fc1", "linear_fc1"])

    quantised = Network(tiny(name, quantization="nf4"), stores, on_text)
    stored = quantised.fetch(clips[0])
    assert (stored.ids, stored.lead) == (base.ids, base.lead)
    assert torch.equal(stored.features, quantised.live_prefix(clips[0]).features)
    assert not torch.allclose(Network(tiny(name), stores, on_tower).prefix(clips[0]).features, base.features)
    assert isinstance(Network(tiny(name, precision="bf16"), stores).fetch(clips[0]), Frames)


def test_a_damaged_feature_file_is_computed_again(tiny, stores, clips):
    network = Network(tiny("smolvlm"), stores)
    first = network.prefix(clips[0])
    (file,) = stores.features.glob("*.safetensors")
    file.write_bytes(file.read_bytes()[:100])
    assert torch.equal(network.prefix(clips[0]).features, first.features)


def test_4_bit_gradients_are_right_after_a_pass_without_them(tiny, stores, monkeypatch):
    # bitsandbytes repacks weights only on a CPU with these instructions.
    monkeypatch.setattr(import_bitsandbytes().nn.modules, "has_avx512bf16", lambda: True)
    quantised = Network(tiny("llama", quantization="nf4"), stores).decoder.layers[0].mlp.up_proj
    weight = import_bitsandbytes().functional.dequantize_4bit(quantised.weight.data, quantised.weight.quant_state)
    inputs = torch.ones(3, quantised.in_features)
    quantised(inputs)
    quantised(inputs.requires_grad_()).sum().backward()
    torch.testing.assert_close(inputs.grad[0], weight.sum(0))


def test_a_model_that_cannot_be_fetched_or_prompted_is_refused(tiny, stores, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(RorError, match="could not be downloaded"):
        Network(ModelSettings(name="nobody/nothing"), stores)
    folder = shutil.copytree(tiny("llama").name, tmp_path / "model", ignore=shutil.ignore_patterns("*.jinja"))
    with pytest.raises(RorError, match="no chat template"):
        Network(ModelSettings(name=str(folder)), stores)


def test_an_adapter_whose_keys_match_nothing_is_refused(tiny, stores, tmp_path):
    adapter = Peer(tiny("qwen").name).adapt(tmp_path / "adapter", ["gate_proj"])
    file = adapter / "adapter_model.safetensors"
    save_file({key.replace("language_model.", ""): value.clone() for key, value in load_file(file).items()}, file)
    with pytest.raises(RorError, match="8 of its 8 keys match nothing"):
        Network(tiny("qwen"), stores, adapter)


def test_a_model_with_missing_weights_is_refused(tiny, stores, tmp_path):
    folder = shutil.copytree(tiny("llama").name, tmp_path / "model")
    weights = {key: value.clone() for key, value in load_file(folder / "model.safetensors").items() if "mlp" not in key}
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(RorError, match="lacks 6 of the model's weights"):
        Network(ModelSettings(name=str(folder)), stores)


def test_weights_that_do_not_fit_are_named_with_a_remedy(tiny, stores, monkeypatch):
    def too_large(*_, **__):
        raise torch.OutOfMemoryError

    settings = tiny("qwen")
    monkeypatch.setattr(transformers.AutoModelForImageTextToText, "from_pretrained", too_large)
    with pytest.raises(RorError, match=r"do not fit .* nf4"):
        Network(settings, stores)
