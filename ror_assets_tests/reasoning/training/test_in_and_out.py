"""Adapters that come from elsewhere, and that go elsewhere."""

import json

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file, save_file

from ror_assets.errors import RorError
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.training import SpecialistSettings, TrainingSettings
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS
from ror_assets.reasoning.training.exporting import export_adapter, serving_command
from ror_assets.reasoning.training.importing import import_adapter
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.vlm.interface import Batch, Choice, Request
from ror_assets.vlm.local.model import LocalModel
from ror_assets_tests.vlm.local.peer import Peer


@pytest.mark.parametrize("targets", [["q_proj", "gate_proj"], ["linear_fc1"]])
def test_an_imported_adapter_answers_as_under_peft(targets, tiny, stores, lessons, tmp_path):
    model, peer, clip = tiny("qwen3_vl"), Peer(tiny("qwen3_vl").name), lessons[0].clip
    adapter = import_adapter(peer.adapt(tmp_path / "theirs", targets), model, stores, tmp_path / "ours")
    ((reply,),) = LocalModel(model, stores, adapter.path).generate([Batch(clip, (Request("Why?", 6),))])
    assert reply.text == peer.generate(clip, "Why?", 6).strip()
    assert adapter.logit_change > 0
    assert import_adapter(tmp_path / "theirs", model, stores, tmp_path / "ours") == adapter


def with_weights(change):
    def edit(folder):
        weights = change({key: value.clone() for key, value in load_file(folder / WEIGHTS).items()})
        save_file(weights, folder / WEIGHTS)

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (with_weights(lambda weights: {key: value * 0 for key, value in weights.items()}), "changes nothing"),
        (with_weights(lambda weights: {key: value * torch.nan for key, value in weights.items()}), "not numbers"),
        (with_weights(lambda weights: {key: torch.ones(4, 7) for key in weights}), "does not fit"),
        (with_weights(lambda weights: dict(sorted(weights.items())[:2])), "no weights for 1 layers"),
        (lambda folder: (folder / WEIGHTS).rename(folder / "adapter_model.bin"), "again as safetensors"),
        (lambda folder: (folder / CONFIG).write_text('{"peft_type": "PROMPT_TUNING"}'), "only LORA"),
    ],
)
def test_an_adapter_that_does_not_fit_or_act_is_refused(edit, message, tiny, stores, tmp_path):
    edit(Peer(tiny("llama").name, sees=False).adapt(tmp_path / "theirs", ["q_proj"]))
    with pytest.raises(RorError, match=message):
        import_adapter(tmp_path / "theirs", tiny("llama"), stores, tmp_path / "ours")
    assert not (tmp_path / "ours").exists()


def test_an_export_has_a_model_card_names_no_local_path_and_acts_as_before(tiny, stores, lessons, tmp_path):
    model, out = tiny("smolvlm"), tmp_path / "export"
    adapter = train_adapter(
        lessons[2:], lessons[2:], model, TrainingSettings(epochs=1), stores, tmp_path / "adapters", 0
    )
    arguments = (adapter, "reason", SpecialistSettings(model="vlm", target="trace"), FrameSettings(count=4), out)
    export_adapter(*arguments)

    card = ModelCard.load(out / "README.md")
    assert card.data.library_name == "peft"
    assert all(part in card.text for part in ("2 targets on 1 clips", "4 evenly spaced", "`training.lora.rank` | 16"))
    assert not any(model.name.encode() in file.read_bytes() for file in out.iterdir())
    assert json.loads((out / CONFIG).read_text())["r"] == 16
    assert import_adapter(out, model, stores, tmp_path / "again").weights_digest == adapter.weights_digest
    with pytest.raises(RorError, match="not an empty folder"):
        export_adapter(*arguments)
    assert f"--enable-lora --lora-modules reason={out} --max-lora-rank 16" in serving_command(
        "reason", out, model, stores
    )

    merged = tmp_path / "merged model"
    export_adapter(*arguments[:-1], merged, merge_into=(model, stores))
    assert serving_command("reason", merged, model, stores).startswith(f"vllm serve '{merged}' --served-model-name")

    def chances(settings, path=None):
        choice = Choice(lessons[2].targets[1].prompt, ("No.", "Yes"))
        return next(LocalModel(settings, stores, path).choose([Batch(lessons[2].clip, (choice,))]))[0]

    tuned = pytest.approx(chances(model, adapter.path), rel=1e-3)
    assert chances(model.model_copy(update={"name": str(merged)})) == tuned != chances(model)
