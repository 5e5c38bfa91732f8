"""Takes in a PEFT adapter that was trained elsewhere, once it is seen to fit its model and to act on it."""

import gc
import json
import math
import shutil
from importlib.metadata import version
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_folder, digest, file_digest
from ror_assets.progress import notice
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS, Adapter, damage, read_adapter, write_record
from ror_assets.vlm.local.checkpoint import locate


def import_adapter(source: Path, model: ModelSettings, stores: Stores, folder: Path) -> Adapter:
    """A copy of `source` in a folder of its own under `folder`, with a record like a trained adapter's."""
    _check_files(source, model)
    checkpoint, weights = locate(model, stores), file_digest(source / WEIGHTS)
    path = folder / digest(checkpoint.identity, model.quantization, weights, file_digest(source / CONFIG))[:16]
    if damage(path, weights):
        shutil.rmtree(path, ignore_errors=True)
        change, shared_prefix = _effect(source, model, stores)
        gc.collect()  # The model's modules refer to each other.
        if not 0 < change < math.inf:
            effect = "changes nothing in" if change == 0 else "gives logits that are not numbers with"
            raise RorError(f"The adapter in {source} {effect} {model.name}. Name one that was trained and saved whole.")
        recipe = {"model": {"weights": checkpoint.content, "quantization": model.quantization}, "imported": True}
        adapter = Adapter(
            path, model.name, recipe, "", version("transformers"), 0, 0, (), (), change, shared_prefix, weights
        )
        with atomic_folder(path) as draft:
            for name in (CONFIG, WEIGHTS):
                shutil.copyfile(source / name, draft / name)
            write_record(adapter, draft)
    return read_adapter(path)


def _check_files(source: Path, model: ModelSettings) -> None:
    if not source.is_dir():
        raise RorError(f"The adapter {source} is not a folder. Name one that PEFT's save_pretrained wrote.")
    if problem := damage(source):
        pickled = (source / "adapter_model.bin").exists() and not (source / WEIGHTS).exists()
        fix = "A .bin file can run code, so save it again as safetensors." if pickled else "Copy or save it again."
        raise RorError(f"{source} is not a whole PEFT adapter: {problem}. {fix}")
    config = json.loads((source / CONFIG).read_bytes())
    if config.get("peft_type") != "LORA":
        raise RorError(f"{source / CONFIG}: peft_type is {config.get('peft_type')}, and only LORA can be used.")
    base = config.get("base_model_name_or_path")
    if base and Path(base).name != Path(model.name).name:
        notice(f"The adapter in {source} says that it was trained on {base}, and is used with {model.name}.")


def _effect(source: Path, model: ModelSettings, stores: Stores) -> tuple[float, bool]:
    """The most that the adapter moves a logit, on a made-up clip, so that one on the vision tower counts too."""
    from ror_assets.vlm.local.agreement import plain_probe
    from ror_assets.vlm.local.loading import attach_adapter
    from ror_assets.vlm.local.network import Network

    network = Network(model, stores)
    base = plain_probe(network)
    attach_adapter(network.model, source, model.name)
    return float((plain_probe(network) - base).abs().max()), network.shares_prefix
