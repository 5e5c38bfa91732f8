"""A file of named variants, or a grid: systems that differ in a few settings, to be scored side by side."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path, PurePath
from typing import Any

from pydantic import ValidationError

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.project.problems import explain, refuse, suggest
from ror_assets.project.recipes import overlay
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.settings.section import Section
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.yaml_file import read_settings

MOST_VARIANTS = 64

_NAMED, _GRID = "variants", "grid"
_NAME = re.compile(r"\w[\w.+-]{0,79}")


class Steps(Section):
    """The switches of `grounding` that one system can follow by itself, to tell one story for each clip."""

    settle: bool = False
    structure: bool = False
    second_pass: bool = False


def steps_of(recipe: Recipe) -> Steps:
    """Where there is a judge, the steps follow it, and a variant answers as plainly as the specialists beside it."""
    return Steps(**recipe.grounding.model_dump(include=set(Steps.model_fields))) if recipe.is_evaluation else Steps()


class Variant(Section):
    """The recipe's settings, with those of the file laid over them."""

    specialist: str | None = None
    """The specialist that it varies. Without one it is a model as it is."""
    model: str
    prompts: Path | None = None
    sees: Sees = "frames"
    frames: FrameSettings
    answering: AnsweringSettings
    grounding: Steps
    training: TrainingSettings | None = None


def read_variants(path: Path, recipe: Recipe, prompts: Path | None) -> dict[str, Variant]:
    """By name. Each named variant is crossed with the grid, and with an evaluation's models if it names none.

    `prompts` are the project's, which hold where the file names no others.
    """
    if not path.is_file():
        raise RorError(f"The variants {path} are no file. Name a YAML file with `{_NAMED}` or a `{_GRID}`.")
    shared = read_settings(path)
    named, grid = (_mapping(path, key, shared.pop(key, None)) for key in (_NAMED, _GRID))
    if not (named or grid):
        raise RorError(f"{path} has no `{_NAMED}` and no `{_GRID}`. Add one of them.")
    axes = {key: values if isinstance(values, list) else [values] for key, values in _dotted(grid).items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise RorError(f"{path}: {_GRID}.{empty[0]} lists no value. Add some, or remove it.")
    models = recipe.evaluate.models
    if (count := max(1, len(named)) * math.prod(map(len, axes.values())) * max(1, len(models))) > MOST_VARIANTS:
        raise RorError(f"{path} gives {count:,} variants, and the limit is {MOST_VARIANTS}. Split the sweep.")
    variants: dict[str, Variant] = {}
    for stem, given in (named or {"": {}}).items():
        if named and not _NAME.fullmatch(stem):
            raise RorError(f"{path}: the name {stem!r} must be up to 80 letters, digits and `_.+-`. Rename it.")
        own = _dotted(shared) | _dotted(_mapping(path, f"{_NAMED}.{stem}", given))
        crossed = ({"model": list(models)} if models and "model" not in own else {}) | axes
        for values in product(*crossed.values()):
            point = dict(zip(crossed, values, strict=True))
            words = [stem, *(_word(key, value) for key, value in point.items() if len(crossed[key]) > 1)]
            if (name := "-".join(filter(None, words)) or "variant") in variants:
                raise RorError(f"{path} gives two variants the name `{name}`. Name them under `{_NAMED}`.")
            variants[name] = _variant(path, name, own | point, recipe, prompts)
    return variants


def _mapping(path: Path, place: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise RorError(f"{path}: `{place}` must hold `name: value` lines, and it holds {value!r:.60}.")
    return {str(key): entry for key, entry in (value or {}).items()}


def _dotted(values: Mapping[str, Any], above: str = "") -> dict[str, Any]:
    """`frames: {count: 4}` and `frames.count: 4` say the same."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= _dotted(value, f"{above}{key}.") if isinstance(value, dict) else {f"{above}{key}": value}
    return flat


def _word(key: str, value: object) -> str:
    """A grid's value, as a part of a name."""
    setting = key.rpartition(".")[2]
    if isinstance(value, dict):
        return "-".join(_word(name, entry) for name, entry in _dotted(value).items())
    if isinstance(value, str):
        return PurePath(value).name or value
    return f"no_{setting}" if value is None or value is False else setting if value is True else f"{setting}{value}"


def _variant(path: Path, name: str, given: Mapping[str, Any], recipe: Recipe, prompts: Path | None) -> Variant:
    values: dict[str, Any] = {"model": next(iter(recipe.specialists.values())).model, "prompts": prompts}
    values |= recipe.model_dump(include={"frames", "answering"}) | {"grounding": steps_of(recipe).model_dump()}
    if (varied := given.get("specialist")) is not None:
        values |= _specialist(path, name, str(varied), recipe)
    for key, value in given.items():
        if key == "prompts" and isinstance(value, str):
            value = path.parent / expanded(value)
        values = overlay(values, _nested(key.split("."), value), parent=_NAMED)
    try:
        variant = Variant.model_validate(values)
    except ValidationError as error:
        raise refuse(f"{path}, the variant `{name}`,", list(explain(error, Variant, [_NAMED, _GRID]))) from None
    if variant.training and not values.get("specialist"):
        raise RorError(f"{path}: the variant `{name}` sets `training`, and names no `specialist` to train.")
    return variant


def _nested(keys: Sequence[str], value: object) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _specialist(path: Path, name: str, varied: str, recipe: Recipe) -> dict[str, Any]:
    if recipe.is_evaluation:
        raise RorError(f"{path}: the variant `{name}` names a `specialist`, and `ror eval` trains none. Use `ror run`.")
    if varied not in recipe.specialists:
        raise RorError(f"{path}: `{varied}` is no specialist. {suggest(varied, list(recipe.specialists))}")
    return recipe.specialists[varied].model_dump(include={"model", "sees", "training"})
