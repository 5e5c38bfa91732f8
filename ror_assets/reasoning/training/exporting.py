"""Writes an adapter for use elsewhere: PEFT's files or a merged model, with its record and a model card."""

import json
import shlex
import shutil
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_folder, flatten, write_json, write_text
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import SpecialistSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.adapters import CONFIG, RECORD, WEIGHTS, Adapter, damage
from ror_assets.templating import render
from ror_assets.vlm.local.checkpoint import locate, resolve_precision

# The only values that vLLM takes for --max-lora-rank.
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


def export_adapter(
    adapter: Adapter,
    name: str,
    specialist: SpecialistSettings,
    frames: FrameSettings,
    out: Path,
    merge_into: tuple[ModelSettings, Stores] | None = None,
) -> None:
    """`out` is new or empty. It can be served by vLLM or uploaded to a model hub as it is."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise RorError(f"{out} is already there, and is not an empty folder. Name another.")
    if problem := damage(adapter.path, adapter.weights_digest):
        raise RorError(f"The adapter in {adapter.path} is damaged: {problem}. `ror run` makes it again.")
    # Where a base model lay on this machine means nothing to whoever gets the adapter.
    is_local = Path(adapter.base_model).is_absolute()
    base = Path(adapter.base_model).name if is_local else adapter.base_model
    config, record = (json.loads((adapter.path / file).read_bytes()) for file in (CONFIG, RECORD))
    card = render(
        "reasoning/training/pages/model_card.md.jinja",
        name=name,
        adapter=adapter,
        base=base,
        is_local=is_local,
        is_merged=bool(merge_into),
        specialist=specialist,
        frames=frames,
        settings=list(flatten(adapter.recipe)),
    )
    with atomic_folder(out.resolve()) as draft:
        if merge_into:
            _write_merged(adapter, *merge_into, draft)
        else:
            shutil.copyfile(adapter.path / WEIGHTS, draft / WEIGHTS)
            write_json(draft / CONFIG, config | {"base_model_name_or_path": base})
        write_json(draft / RECORD, record | {"base_model": base})
        write_text(draft / "README.md", f"{card}\n")


def _write_merged(adapter: Adapter, settings: ModelSettings, stores: Stores, folder: Path) -> None:
    """In main memory, and never in 4 bits, which cannot take an adapter's small changes."""
    from ror_assets.vlm.local.loading import attach_adapter, load_pretrained

    whole = settings.model_copy(
        update={"quantization": None, "device": "cpu", "precision": resolve_precision(settings)}
    )
    model, processor = load_pretrained(locate(whole, stores), whole)
    attach_adapter(model, adapter.path, settings.name).merge_and_unload().save_pretrained(folder)
    processor.save_pretrained(folder)
    # safetensors gives its files mode 0600, whatever the umask, and a server often runs as another user.
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", weights)


def serving_command(name: str, exported: Path, settings: ModelSettings, stores: Stores) -> str:
    """The vLLM command that serves an exported folder under the specialist's name."""
    from ror_assets.vlm.local.loading import adapts_vision

    checkpoint, folder = locate(settings, stores), str(exported.resolve())
    if (exported / CONFIG).exists():
        rank = json.loads((exported / CONFIG).read_bytes())["r"]
        words = [settings.name, "--revision", checkpoint.content] if checkpoint.on_hub else [str(checkpoint.folder)]
        words += ["--enable-lora", "--lora-modules", f"{name}={folder}"]
        words += ["--max-lora-rank", str(next((most for most in _VLLM_RANKS if most >= rank), rank))]
        words += ["--enable-tower-connector-lora"] if adapts_vision(exported) else []
    else:
        words = [folder, "--served-model-name", name]
    config = json.loads((checkpoint.folder / "config.json").read_bytes())
    words += ["--trust-request-mm-kwargs"] if "vision_config" in config else []
    words += ["--reasoning-parser", "qwen3"] if checkpoint.thinks and config["model_type"].startswith("qwen3") else []
    return shlex.join(["vllm", "serve", *words, "--host", "127.0.0.1"])
