"""Every system's candidate for the validation, holdout and submission questions."""

from collections.abc import Iterator
from dataclasses import dataclass

import dagster as dg

from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Item
from ror_assets.defs.answering.views import stages
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, only_with, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Models, Tables
from ror_assets.defs.training.views import adapter, casebook, rounds
from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.project.settings.training import SpecialistSettings
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists import blind, outside
from ror_assets.reasoning.specialists.observer.casebook import Casebook
from ror_assets.reasoning.stages import Answerer


@dataclass(frozen=True)
class Member:
    name: str
    target: str


@dg.asset(deps=["training_items", "subsets"])
@skip_if_fresh
def blind_candidates(tables: Tables) -> dg.MaterializeResult:
    """The most typical training answer to each question, with no video: what recited style alone scores."""
    return _write(tables, blind.blind_candidates(tables.read("training_items", Item), data.subsets(tables)))


def definitions(project: Project) -> Iterator[object]:
    recipe = project.recipe
    members = [Member(name, specialist.target) for name, specialist in recipe.contenders.items()]
    members += [Member(OBSERVE, "answer")] if recipe.observer else []
    base = next(iter(recipe.specialists.values()))

    @dg.asset(
        group_name="evaluation", code_version=version(project, members), metadata=only_with(project, "annotations")
    )
    @skip_if_fresh
    def specialists(tables: Tables) -> None:
        """The specialists that contend, for queries to join on."""
        tables.write(Member, members)

    @dg.asset(
        deps=["subsets", *data.facts_if(base.sees != "frames")],
        code_version=_version(project, base),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def base_candidates(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The answers of the first specialist's model with no adapter: what tuning has to beat."""
        untuned = Answerer("base", "base", recipe.models[base.model], sees=base.sees)
        return _write(tables, stages(tables, models).candidates(untuned, data.subsets(tables), models.scorer()))

    yield from (specialists, base_candidates)
    yield from (_specialist_candidates(project, name) for name in recipe.specialists)
    if recipe.observer:
        yield _observer_candidates(project)
    if recipe.judge.outside:
        yield from _outside_candidates(project)


def _version(project: Project, specialist: SpecialistSettings, *more: object) -> str:
    recipe = project.recipe
    # BERTScore picks among samples, and plays no part otherwise.
    scoring = recipe.answering.samples > 1 and recipe.scoring
    model, sight = recipe.models[specialist.model], data.sight(recipe, specialist.sees)
    return version(project, recipe.answering, model, sight, recipe.seed, scoring, *more)


def _specialist_candidates(project: Project, name: str) -> dg.AssetsDefinition:
    recipe, specialist = project.recipe, project.recipe.specialists[name]
    tuned, last = (rounds(recipe)[place].adapters[name] for place in (0, -1))
    adapters = {"validation": tuned, "holdout": tuned, "submission": last}

    @dg.asset(
        name=f"{name}_candidates",
        description=f"The answers of `{name}`, fit to submit: no trace, no tag and no canonical time.",
        deps=set(adapters.values()),
        code_version=_version(project, specialist, specialist.target, specialist.sees_video),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def candidates(tables: Tables, models: Models) -> dg.MaterializeResult:
        subsets, answering, scorer, rows = data.subsets(tables), stages(tables, models), models.scorer(), []
        for asset in dict.fromkeys(adapters.values()):
            trained, model = adapter(tables, asset), recipe.models[specialist.model]
            who = Answerer(
                name,
                specialist.target if trained else "base",
                model,
                trained.path if trained else None,
                specialist.sees_video,
                specialist.sees,
            )
            its = {subset: items for subset, items in subsets.items() if adapters[subset] == asset}
            rows += answering.candidates(who, its, scorer)
        return _write(tables, rows)

    return candidates


def _observer_candidates(project: Project) -> dg.AssetsDefinition:
    tuned, last = (rounds(project.recipe)[place] for place in (0, -1))

    @dg.asset(
        deps={"subsets", str(tuned.casebook), str(last.casebook)},
        code_version=version(project, project.recipe.facts),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def observe_candidates(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The observer's answers, from the measured facts alone, each with the facts that it rests on."""
        answering, rows = stages(tables, models), []
        for subset, items in data.subsets(tables).items():
            learnt = casebook(tables, last if subset == "submission" else tuned)
            rows += answering.observations(learnt or Casebook(), {subset: items})
        return _write(tables, rows)

    return observe_candidates


def _outside_candidates(project: Project) -> Iterator[object]:
    paths = {name: project.root / joined.path for name, joined in project.recipe.judge.outside.items()}
    yield Source("outside_files", "Submissions made elsewhere: `judge.outside` in ror.yaml.", list(paths.values()))

    @dg.asset(deps=["subsets", "outside_files"], code_version=version(project, list(paths)))
    @skip_if_fresh
    def outside_candidates(tables: Tables) -> dg.MaterializeResult:
        """Submissions made elsewhere that join as candidates."""
        subsets, clips, board = data.subsets(tables), data.clips(tables), board_of(project)
        return _write(
            tables,
            [
                row
                for name, path in paths.items()
                for row in outside.outside_candidates(name, path, subsets, clips, board)
            ],
        )

    yield outside_candidates


def _write(tables: Tables, rows: list[Candidate]) -> dg.MaterializeResult:
    tables.write(Candidate, rows)
    counts = {"blank": sum(not row.answer for row in rows), "cut off": sum(row.finish == "length" for row in rows)}
    return dg.MaterializeResult(metadata=counts)
