"""All of a recipe's steps, and the order among them."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter

from ror_assets.defs.step import Step
from ror_assets.defs.steps import answering, data, evaluation, incidents, judging, operations, queries, review, training
from ror_assets.errors import RorError
from ror_assets.project.problems import suggest
from ror_assets.project.settings.recipe import Recipe


def steps_for(recipe: Recipe) -> dict[str, Step]:
    subjects = (data, training, answering, judging, evaluation, operations, incidents, review)
    steps = {step.name: step for subject in subjects for step in subject.steps(recipe)}
    return steps | {step.name: step for step in queries.steps(steps)}


def with_upstream(steps: Mapping[str, Step], names: Iterable[str]) -> list[Step]:
    """These steps and all that they need, each after its dependencies."""
    pending = list(names)
    if unknown := [name for name in pending if name not in steps]:
        raise RorError("\n".join(f"There is no asset `{name}`. {suggest(name, list(steps))}" for name in unknown))
    needed: dict[str, tuple[str, ...]] = {}
    while pending:
        name = pending.pop()
        if name not in needed:
            needed[name] = steps[name].deps
            pending += steps[name].deps
    return [steps[name] for name in TopologicalSorter(needed).static_order()]
