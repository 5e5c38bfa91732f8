"""The values that an old project must state for its adapters and stored replies to be found again."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from ror_assets.project.editing import Place
from ror_assets.project.layout import Project
from ror_assets.project.recipes import overlay
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.section import Section

_CAPTION_STAGES = ("captions", "onset", "reports", "ensemble")
_NO_REPLY_DEPENDS_ON = ("perception", "scoring")
_TEMPLATE_FILES = ("chat_template.jinja", "chat_template.json", "tokenizer_config.json")
_QWEN_VL = re.compile(r"qwen(2[._]5|3)[-_]vl", re.IGNORECASE)


def pins(project: Project, format: int, shipped: str | None, own: Mapping[str, Any]) -> dict[Place, Any]:
    """`project` has today's values, `shipped` is the recipe that it extends, and `own` is what the user has set."""
    released = yaml.safe_load(Path(__file__).with_name("released.yaml").read_bytes())
    then = overlay(released["defaults"], released[format].get(shipped, {}))
    then["models"] = {
        key: _model_then(model, format) | then.get("models", {}).get(key, {})
        for key, model in project.recipe.models.items()
    }
    changed = _changed(project.recipe, then, own, ())
    return {place: value for place, value in changed if _is_used(project, place)}


def _changed(
    now: Section | Mapping[str, Any], then: Mapping[str, Any], own: Mapping[str, Any], above: Place
) -> Iterator[tuple[Place, Any]]:
    if isinstance(now, Section):
        then = {**now.added_later, **then}
    for key, value in dict(now).items():
        if isinstance(value, Section | dict) and value:
            inner = overlay(then.get("*", {}), then.get(key) or {}, key)
            yield from _changed(value, inner, own.get(key) or {}, (*above, key))
        elif key in then and key not in own and to_jsonable_python(then[key]) != to_jsonable_python(value):
            yield (*above, key), to_jsonable_python(then[key])


def _is_used(project: Project, place: Place) -> bool:
    incidents = project.recipe.incidents
    if place[0] in _NO_REPLY_DEPENDS_ON:
        return False
    if place[0] == "incidents":
        return incidents.method == "captions" if place[1] in _CAPTION_STAGES else incidents.writer.model is not None
    return place[0] == "models" or project.inputs.annotations is not None or project.inputs.test is not None


def _model_then(model: ModelSettings, format: int) -> dict[str, Any]:
    if model.server:
        return {"frames_as": model.frames_as}
    as_images = format == 1 and _QWEN_VL.search(model.name + _file_of(model, "config.json"))
    return {"frames_as": "images" if as_images else "video", "precision": "auto"}


def thinks_unannounced(model: ModelSettings) -> bool:
    """Format 1 opened a second think block for such a model's adapters, and stored what they then said."""
    templates = (_file_of(model, name) for name in _TEMPLATE_FILES)
    return bool(model.server and model.server.thinking == "never" and "<think>" in next(filter(None, templates), ""))


def _file_of(model: ModelSettings, name: str) -> str:
    """Its text, if the file is on this machine."""
    from huggingface_hub import try_to_load_from_cache

    try:
        folder = Path(model.name)
        path = folder / name if folder.is_dir() else try_to_load_from_cache(model.name, name, revision=model.revision)
        return Path(path).read_text(encoding="utf-8") if isinstance(path, str | Path) else ""
    except (OSError, ValueError):
        return ""
