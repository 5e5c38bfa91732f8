"""Writes an adapter for use elsewhere: PEFT's files, its record and a model card."""

import json
import shutil
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_folder, flatten, write_json, write_text
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.training import SpecialistSettings
from ror_assets.reasoning.training.adapters import CONFIG, RECORD, WEIGHTS, Adapter, damage
from ror_assets.templating import render


def export_adapter(
    adapter: Adapter, name: str, specialist: SpecialistSettings, frames: FrameSettings, out: Path
) -> None:
    """`out` is new or empty. It can be loaded by PEFT, served by vLLM or uploaded to a model hub as it is."""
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
        specialist=specialist,
        frames=frames,
        settings=list(flatten(adapter.recipe)),
    )
    with atomic_folder(out.resolve()) as draft:
        shutil.copyfile(adapter.path / WEIGHTS, draft / WEIGHTS)
        write_json(draft / CONFIG, config | {"base_model_name_or_path": base})
        write_json(draft / RECORD, record | {"base_model": base})
        write_text(draft / "README.md", f"{card}\n")
