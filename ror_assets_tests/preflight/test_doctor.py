import json
import math
import shutil
import struct
from collections import namedtuple
from dataclasses import replace

import pytest
from huggingface_hub import get_local_safetensors_metadata

from ror_assets.preflight.doctor.examination import examine
from ror_assets.preflight.doctor.machine import GIB, Device
from ror_assets.preflight.doctor.memory import clip_tokens, weight_bytes
from ror_assets.preflight.doctor.shapes import Shape, read_shape
from ror_assets.project.config import load_project
from ror_assets.project.settings.model import ModelSettings
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.projects import FRAMES_ONLY, annotated, configure, write_questions

CPU = {"cpu": Device("8 cores", 64 * GIB, 60 * GIB)}
Usage = namedtuple("Usage", "free")


def gpu(gib, count=1, free=None):
    return CPU | {f"cuda:{index}": Device("GPU", gib * GIB, (free or gib) * GIB) for index in range(count)}


def hollow_model(folder, hidden, wide, layers, vocabulary=248_320, sees=True):
    """A Qwen-like config and the header of its weights, which are not there."""
    shapes = {"model.embed_tokens.weight": (vocabulary, hidden), "lm_head.weight": (vocabulary, hidden)}
    for layer in range(layers):
        shapes |= {f"model.layers.{layer}.mlp.{name}.weight": (wide, hidden) for name in ("up", "gate", "down")}
        shapes |= {f"model.layers.{layer}.attention.{name}.weight": (hidden, hidden) for name in "qkvo"}
    header, end = {}, 0
    for name, shape in shapes.items():
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [end, end := end + 2 * math.prod(shape)]}
    folder.mkdir()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(encoded := json.dumps(header).encode())) + encoded)
    text = {"hidden_size": hidden, "intermediate_size": wide, "num_hidden_layers": layers, "vocab_size": vocabulary}
    text |= {"num_attention_heads": 16, "num_key_value_heads": 4, "head_dim": 256}
    text["layer_types"] = (["linear_attention"] * 3 + ["full_attention"]) * (layers // 4)
    vision = {"vision_config": {"patch_size": 16, "spatial_merge_size": 2, "temporal_patch_size": 2}} if sees else {}
    (folder / "config.json").write_text(json.dumps({"text_config": text, **vision}))
    return {"name": str(folder)}


@pytest.fixture(autouse=True)
def no_hub(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("ror_assets.vlm.local.kernels.find_spec", lambda name: name)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_questions(tmp_path_factory.mktemp("sample"), videos=3)


@pytest.fixture
def project(tmp_path, sample):
    small = hollow_model(tmp_path / "small", 64, 128, 4, vocabulary=500)
    return configure(
        tmp_path / "project",
        recipe="cpu",
        **annotated(sample),
        incident_videos=str(sample.incidents),
        models=dict.fromkeys(("vlm", "vlm_4bit", "text"), small),
        incidents={"method": "captions"},
        **encoders(small),
    )


def encoders(model):
    return {
        "scoring": {"bertscore_model": model["name"]},
        "perception": {"matcher": dict(model), "detector": dict(model)},
        "facts": {"entailment_model": model["name"], "embedding_model": model["name"]},
    }


def problems(folder, machine=CPU, **settings):
    findings = examine(load_project(configure(folder, **settings)), machine)
    found = {finding.subject: finding for finding in findings if finding.level != "ok"}
    assert all(finding.fix for finding in found.values())
    return found


def test_a_sound_project_passes(ror, project):
    checked = ror("doctor", "-p", project, "--json")
    report = json.loads(checked.out)
    assert (checked.code, report["ok"]) == (0, True)
    subjects = {finding["subject"] for finding in report["findings"]}
    assert {"device cpu", "model text", "memory vlm", "model for BERTScore", "videos", "clips", "disk"} <= subjects


def test_a_blind_specialist_may_have_a_text_model_unless_the_baseline_shares_it(project, tmp_path):
    blind = {"model": "words", "target": "answer", "sees": "frames", "sees_video": False}
    models = {"words": hollow_model(tmp_path / "words", 64, 128, 4, vocabulary=100, sees=False)}
    assert "model words" not in problems(project, models=models, specialists={"third": blind})
    assert "answering as base" in problems(project, specialists={"reason": blind})["model words"].message


def test_a_model_that_only_a_variant_names_is_checked(project):
    (project / "sweep.yaml").write_text("variants:\n  other: {model: nobody/nothing}\n")
    assert problems(project, variants="sweep.yaml")["model nobody/nothing"].level == "warning"


def test_every_problem_is_shown_with_its_fix_and_errors_fail_the_command(ror, project, sample, tmp_path):
    videos = shutil.copytree(sample.videos, tmp_path / "videos")
    missing, broken, *_ = sorted(videos.rglob("*.mp4"))
    missing.unlink()
    broken.write_text("not a video")
    configure(project, videos=str(videos), models={"text": {"name": "/no/such/folder"}, "vlm": {"device": "cuda:63"}})
    checked = ror("doctor", "-p", project)
    assert checked.code == 1
    for words in (missing.name, broken.name, "missing_videos: skip", "/no/such/folder", "models.vlm.device: auto"):
        assert words in checked.out
    assert "3 error(s)" in checked.out
    assert problems(project, missing_videos="skip")["videos"].level == "warning"


def test_weights_and_clip_tokens_are_counted_as_the_real_model_has_them(tmp_path):
    import torch
    from transformers import AutoProcessor

    from ror_assets.project.stores import Stores
    from ror_assets.vlm.local.checkpoint import locate
    from ror_assets.vlm.local.loading import load_pretrained
    from ror_assets_tests.tiny_models import tiny_qwen

    folder = tiny_qwen(tmp_path / "qwen")
    shape = read_shape(str(folder))
    for quantization in (None, "nf4"):
        settings = ModelSettings(name=str(folder), quantization=quantization, device="cpu")
        model, _ = load_pretrained(locate(settings, Stores(tmp_path)), settings)
        scales = [weight.quant_state.absmax for weight in model.parameters() if hasattr(weight, "quant_state")]
        held = sum(tensor.nbytes for tensor in [*model.parameters(), *scales])
        assert weight_bytes(shape, settings, "cpu") == pytest.approx(held, rel=0.01)
    frames = torch.zeros(4, 3, 288, 512, dtype=torch.uint8)
    grid = AutoProcessor.from_pretrained(folder).video_processor([frames], do_sample_frames=False, do_resize=False)
    assert clip_tokens(shape, 4, 512) == int(grid["video_grid_thw"].prod()) // 4


def test_a_27b_model_needs_4_bits_on_32_gb_and_a_9b_in_4_bits_trains_on_24(project, tmp_path, sample):
    large, medium = hollow_model(tmp_path / "27b", 5120, 17408, 64), hollow_model(tmp_path / "9b", 4096, 12288, 32)
    too_large = problems(project, gpu(32), models={"vlm": large})["memory vlm"]
    assert too_large.level == "error"
    assert "`models.vlm.quantization: nf4`" in too_large.fix

    settings = {"models": {"reasoner": hollow_model(tmp_path / "4b", 2560, 9216, 32), "reciter": medium}}
    settings |= encoders(medium)
    shipped = configure(tmp_path / "shipped", recipe="gpu-24gb", **settings)
    assert problems(shipped, gpu(22)) == {}
    assert "Only 4.0 GiB" in problems(shipped, gpu(22, free=4))["memory reciter"].message
    plain = problems(shipped, gpu(22), specialists={"recite": {"training": {"gradient_checkpointing": False}}})
    assert "gradient_checkpointing: true" in plain["memory reciter"].fix


def test_idle_and_missing_gpus_are_named(project):
    assert "shards: 4, model_slots: 4" in problems(project, gpu(24, count=4))["execution"].fix
    wide = {"reason": {"training": {"processes": 2, "clips_per_step": 2}}}
    assert "takes 2 GPUs, and there are 1" in problems(project, gpu(24), specialists=wide)["model vlm"].message


def test_a_size_that_cannot_be_learnt_is_a_warning(project):
    unknown = problems(project, models={"text": {"name": "someone/not-cached"}})["model text"]
    assert unknown.level == "warning"
    assert "cannot be learnt" in unknown.message


def test_a_model_on_the_hub_is_sized_from_its_headers_and_must_fit_the_disk(project, tmp_path, monkeypatch):
    remote = tmp_path / "remote"
    hollow_model(remote, 1024, 2048, 4, vocabulary=2**19)
    shapes = "ror_assets.preflight.doctor.shapes"
    monkeypatch.setattr(f"{shapes}.hf_hub_download", lambda *_, **__: remote / "config.json")
    monkeypatch.setattr(f"{shapes}.get_safetensors_metadata", lambda *_, **__: get_local_safetensors_metadata(remote))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: Usage(GIB))
    found = problems(project, models=dict.fromkeys(("vlm", "vlm_4bit"), {"name": "someone/remote"}))  # noqa: RUF024
    assert found["disk for models"].message.startswith("2.1 GiB to download")
    assert found["disk"].level == "error"


def test_a_damaged_or_text_only_model_is_an_error(project, tmp_path):
    cut = hollow_model(tmp_path / "cut", 64, 128, 4)
    (tmp_path / "cut" / "model.safetensors").write_bytes(b"cut short")
    found = problems(project, models={"text": cut, "vlm": hollow_model(tmp_path / "text", 64, 128, 4, 500, False)})
    assert "is damaged" in found["model text"].message
    assert "reads only text" in found["model vlm"].message


def test_a_served_model_is_tried_and_not_sized(project):
    with MockServer(ignores={"schema"}) as server:
        found = problems(project, models={"text": {"name": "mock", "server": {"url": server.url, "kind": "vllm"}}})
    assert list(found) == ["server text: schema"]


def test_a_recipe_can_be_checked_outside_a_project(ror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = json.loads(ror("doctor", "--recipe", "gpu-24gb", "--json").out)
    assert report["recipe"] == "gpu-24gb"
    assert any("Qwen/Qwen3.5-9B" in finding["message"] for finding in report["findings"])
    assert not list(tmp_path.glob("stores"))
    assert "has no ror.yaml" in ror("doctor", "-p", tmp_path / "mistyped").err


def test_internvls_tiles_are_counted_with_and_without_its_processor(project, tmp_path):
    import transformers

    model = hollow_model(tmp_path / "internvl", 64, 128, 4, vocabulary=500)
    transformers.InternVLConfig(text_config={"model_type": "qwen2", "num_hidden_layers": 1}).save_pretrained(
        model["name"]
    )
    assert problems(project, models={"vlm": model}) == {}
    # A frame of 16:9 becomes 4 by 2 tiles and a thumbnail, of 256 tokens each.
    assert clip_tokens(read_shape(model["name"]), 4, 1280) == 4 * 9 * 256

    names = {"start_image_token": "<img>", "end_image_token": "</img>", "context_image_token": "<IMG_CONTEXT>"}
    tokenizer = transformers.Qwen2Tokenizer(extra_special_tokens=names | {"video_token": "<video>"})
    images = transformers.GotOcr2ImageProcessor(size={"height": 448, "width": 448}, max_patches=2)
    videos = transformers.InternVLVideoProcessor()
    template = "{% for part in messages[0].content %}<IMG_CONTEXT>{% endfor %}"
    transformers.InternVLProcessor(images, tokenizer, videos, chat_template=template).save_pretrained(model["name"])
    assert clip_tokens(read_shape(model["name"]), 4, 640) == 4 * (3 * 256 + 2)


def test_frames_are_paired_only_for_a_family_that_gets_video(tmp_path):
    shape = read_shape(hollow_model(tmp_path / "model", 64, 128, 4)["name"])
    counts = [
        clip_tokens(replace(shape, config=shape.config | {"model_type": kind}), 8, 512) for kind in ("qwen3_5", "glm4v")
    ]
    assert counts == [4 * 16 * 9, 8 * 16 * 9]


def test_nf4_leaves_a_mixtures_experts_as_they_are(tmp_path):
    import transformers

    from ror_assets.vlm.local.loading import _nf4

    sizes = {"hidden_size": 128, "moe_intermediate_size": 256, "num_experts": 8, "num_experts_per_tok": 2}
    config = transformers.Qwen3MoeConfig(**sizes, num_hidden_layers=1, vocab_size=100, head_dim=16)
    transformers.Qwen3MoeForCausalLM(config).save_pretrained(tmp_path)
    loaded = transformers.AutoModelForCausalLM.from_pretrained(
        tmp_path, dtype="float32", quantization_config=_nf4("float32"), device_map="cpu"
    )
    estimate = weight_bytes(read_shape(str(tmp_path)), ModelSettings(name="moe", quantization="nf4"), "cpu")
    assert estimate == pytest.approx(sum(weight.nbytes for weight in loaded.parameters()), rel=0.01)


def test_with_no_hub_the_paper_recipe_still_fails_without_a_gpu(tmp_path, sample):
    folder = configure(tmp_path / "paper", recipe="paper", **annotated(sample))
    roomy = {"cpu": Device("64 cores", 512 * GIB, 500 * GIB)}
    on_a_cpu = {"model reasoner", "model reciter", "model judge"}
    for machine, expected in ((roomy, on_a_cpu), (gpu(24), {"memory judge"}), (gpu(80), set())):
        errors = {finding.subject for finding in examine(load_project(folder), machine) if finding.level == "error"}
        assert errors - {"disk", "disk for models"} == expected


def test_perceptions_networks_and_the_fact_readers_are_checked_where_they_are_used(project):
    broken = {"perception": {"detector": {"name": "/no/such/folder"}, "matcher": {"device": "cuda:1"}}}
    broken["facts"] = {"entailment_model": "/no/such/folder"}
    expected = {"model perception.detector", "model perception.matcher", "model facts.entailment_model"}
    assert {subject for subject, found in problems(project, **broken).items() if found.level == "error"} == expected
    assert problems(project, **FRAMES_ONLY) == {}


def test_a_model_that_is_shown_only_facts_may_read_only_text(project, tmp_path):
    models = {"vlm_4bit": hollow_model(tmp_path / "text", 64, 128, 4, 500, sees=False)}
    assert problems(project, models=models, specialists={"recite": {"model": "vlm_4bit", "sees": "facts"}}) == {}
    assert "reads only text" in problems(project, specialists={"recite": {"sees": "both"}})["model vlm_4bit"].message


def test_missing_kernels_are_named_on_a_gpu(project, monkeypatch):
    monkeypatch.setattr("ror_assets.vlm.local.kernels.find_spec", lambda name: None)
    assert problems(project) == {}
    assert "[kernels]" in problems(project, gpu(24))["kernels vlm"].fix


def test_qwen3_vl_is_sized_by_how_it_is_shown_frames_and_by_its_deepstack_features():
    vision = {"patch_size": 16, "spatial_merge_size": 2, "temporal_patch_size": 2, "deepstack_visual_indexes": [1, 2]}
    config = {"model_type": "qwen3_vl", "vision_config": vision, "text_config": {"hidden_size": 64}}
    shape = Shape(config, 0, 0, 0, 0)
    assert [clip_tokens(shape, 8, 512, shown) for shown in ("video", "images")] == [4 * 16 * 9, 8 * 16 * 9]
    assert shape.feature_width == 3 * 64
