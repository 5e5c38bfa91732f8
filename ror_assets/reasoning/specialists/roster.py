"""Who answers in a project: each specialist that its settings ask for, and its part in the run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Literal

from ror_assets.boards.evaluation import model_entry
from ror_assets.boards.loading import board_of
from ror_assets.errors import RorError
from ror_assets.files import digest, expanded
from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import CHECKED, ONLY, RESERVED_NAMES
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.specialists.blind import BLIND, Blind, CrossFittedBlind
from ror_assets.reasoning.specialists.models import Brought, Tuned, Untuned
from ror_assets.reasoning.specialists.observer.kind import Observer
from ror_assets.reasoning.specialists.outside import Outside
from ror_assets.reasoning.specialists.own import read_own
from ror_assets.reasoning.specialists.own_prompts import Prompts, read_prompts
from ror_assets.reasoning.specialists.protocol import Specialist
from ror_assets.reasoning.specialists.variants import Steps, Variant, read_variants, steps_of

BASE, OUTSIDE = "base", "outside"


@dataclass(frozen=True)
class Member:
    specialist: Specialist
    """Not yet fitted."""
    role: Literal["contender", "outside", "baseline", "variant"]
    """The judge chooses among contenders and outside submissions. A variant, or an evaluated model, is only scored."""
    label: str
    """What its assets and files are named after. Outside submissions share one."""
    varies: str = ""
    """The specialist that it is a variant of."""
    borrows: bool = False
    """It answers with that specialist's adapter."""
    steps: Steps = field(default_factory=Steps)

    @property
    def name(self) -> str:
        return self.specialist.name

    @property
    def table(self) -> str:
        return f"{self.label}_candidates"


def roster(project: Project) -> list[Member]:
    recipe = project.recipe
    members = [Member(CrossFittedBlind(), "baseline", BLIND)] if recipe.is_evaluation else list(_trained(project))
    variants = list(_variants(project, members))
    taken = [name for member in members for name in (member.name, member.label)]
    for name in (one.name for one in variants):
        if name in (*taken, *RESERVED_NAMES, CHECKED) or name.startswith((ONLY, "with_")):
            raise RorError(f"Another system has the name `{name}`, or one of its form. Rename that variant.")
    short = labels([one.name for one in variants], taken)
    return [*members, *(replace(one, label=short[one.name]) for one in variants)]


def compared(members: Sequence[Member]) -> list[Member]:
    """Those in the table of variants: the variants, the specialists that they vary, and the blind baseline."""
    beside = {BLIND, *(one.varies for one in members)}
    chosen = [one for one in members if one.role == "variant" or one.name in beside]
    return chosen if len(chosen) > 1 else []


def needs_facts(project: Project) -> bool:
    return any("facts" in one.specialist.needs for one in roster(project))


def labels(names: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """For each name, a short one that is fit for a file or an asset, and differs from the others in any case."""
    short = {name: re.sub(r"[^A-Za-z0-9]+", "_", PurePath(name).name).strip("_")[:60] for name in names}
    uses = Counter(label.lower() for label in (*short.values(), *{*taken, *RESERVED_NAMES, OUTSIDE, ""}))
    return {
        name: label if uses[label.lower()] == 1 else f"{label or 'model'}_{digest(name)[:6]}"
        for name, label in short.items()
    }


def _trained(project: Project) -> Iterator[Member]:
    recipe, shared = project.recipe, _shared(project)
    for name, one in recipe.specialists.items():
        values = shared | one.model_dump(include={"target", "sees", "sees_video"})
        values |= {"model": recipe.models[one.model], "frames": _spaced(recipe.frames, recipe, name)}
        specialist = (
            Brought(name=name, source=expanded(one.adapter), **values)
            if one.adapter
            else Tuned(name=name, training=one.training, **values)
        )
        yield Member(specialist, "contender" if name in recipe.contenders else "baseline", name)
    others = [read_own(name, project.root / expanded(path)) for name, path in recipe.own_specialists.items()]
    yield from (Member(one, "contender", one.name) for one in (*[Observer()] * recipe.observer, *others))
    for name, joined in recipe.judge.outside.items():
        yield Member(Outside(name=name, path=project.root / joined.path), "outside", OUTSIDE)
    first = next(iter(recipe.specialists.values()))
    # The judge never hears it, so nothing would read its probabilities.
    shared["answering"] = recipe.answering.model_copy(update={"confidence": False})
    yield Member(Untuned(name=BASE, model=recipe.models[first.model], sees=first.sees, **shared), "baseline", BASE)
    yield Member(Blind(), "baseline", BLIND)


def _variants(project: Project, members: Sequence[Member]) -> Iterator[Member]:
    recipe = project.recipe
    if not recipe.variants:
        for name in recipe.evaluate.models:
            untuned = Untuned(name=name, model=recipe.models[name], **_shared(project))
            yield Member(untuned, "variant", name, steps=steps_of(recipe))
        return
    path, specialists = project.root / expanded(recipe.variants), {one.name: one.specialist for one in members}
    for name, variant in read_variants(path, recipe, _prompts_folder(project)).items():
        values = _values(project, variant, path.parent) | {"name": name}
        if variant.specialist is None:
            yield Member(Untuned(**values), "variant", name, steps=variant.grounding)
            continue
        varied = specialists[variant.specialist]
        values |= {"training": variant.training} if isinstance(varied, Tuned) else {}
        # Other frames can be tried on an adapter as it is. It knows only its own model, prompts and facts.
        same = values | {"name": varied.name, "frames": dict(varied)["frames"]}
        borrows = varied.model_copy(update=same).fit_settings == varied.fit_settings
        yield Member(varied.model_copy(update=values), "variant", name, variant.specialist, borrows, variant.grounding)


def _values(project: Project, variant: Variant, folder: Path) -> dict[str, Any]:
    models = project.recipe.models
    entry = model_entry(variant.model, list(models), {}, folder)
    return {
        "model": ModelSettings(**entry) if entry else models[variant.model],
        "frames": _spaced(variant.frames, project.recipe, variant.specialist),
        "answering": variant.answering,
        "prompts": _prompts(project, variant.prompts),
        "sees": variant.sees,
    }


def _shared(project: Project) -> dict[str, Any]:
    recipe, prompts = project.recipe, _prompts(project, _prompts_folder(project))
    return {"frames": _spaced(recipe.frames, recipe), "answering": recipe.answering, "prompts": prompts}


def _prompts_folder(project: Project) -> Path | None:
    return project.recipe.prompts and project.root / expanded(project.recipe.prompts)


def _prompts(project: Project, folder: Path | None) -> Prompts | None:
    return read_prompts(folder, board_of(project).tasks) if folder else None


def _spaced(frames: FrameSettings, recipe: Recipe, specialist: str | None = None) -> FrameSettings:
    """With `auto` settled. An adapter that was trained elsewhere has never seen gathered frames."""
    is_brought = specialist and recipe.specialists[specialist].adapter
    gathers = recipe.answers_from_facts and not (recipe.is_evaluation or is_brought)
    return (
        frames.model_copy(update={"spacing": "events" if gathers else "even"}) if frames.spacing == "auto" else frames
    )
