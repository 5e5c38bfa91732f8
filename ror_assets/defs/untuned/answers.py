"""Each model's answers, the blind baseline's, and the submissions."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from ror_assets.boards.loading import board_of
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import grouped, links_of
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.tasks import task_of
from ror_assets.defs.answering import views as answering
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.project.layout import Project
from ror_assets.reasoning.fitness import stock_answer
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists.blind import BLIND, cross_fitted_blind
from ror_assets.reasoning.stages import Answerer

GROUP = "answering"


def candidate_tables(project: Project) -> dict[str, str]:
    """By system, with the baseline first."""
    return {name: f"{label}_candidates" for name, label in ({BLIND: BLIND} | project.recipe.evaluate.labels).items()}


def submission_files(project: Project) -> dict[str, Path]:
    suffix = board_of(project).files.suffix
    return {
        name: project.root / "submissions" / f"{label}{suffix}"
        for name, label in project.recipe.evaluate.labels.items()
    }


def asked(tables: Tables) -> list[Item]:
    """In their file's order."""
    items = {item.item_id: item for subset in data.subsets(tables).values() for item in subset}
    return [items[raw.item_id] for raw in tables.read("questions", RawItem) if raw.item_id in items]


def submitted(tables: Tables, system: str) -> dict[str, str]:
    """A system's answers by item. A blank open one, at which the official evaluators stop, says that it cannot tell."""
    given = {row.item_id: row.answer for row in tables.read(candidate_tables(tables.project)[system], Candidate)}
    return {
        item.item_id: given[item.item_id] or (stock_answer(item, None) if task_of(item).is_open else "")
        for item in asked(tables)
        if item.item_id in given
    }


def definitions(project: Project) -> Iterator[object]:
    board, inputs, assets = board_of(project), project.inputs, candidate_tables(project)

    @dg.asset(deps=["subsets"], code_version=version(project, inputs.group_pattern, inputs.find_groups))
    @skip_if_fresh
    def blind_candidates(tables: Tables) -> None:
        """The answer most typical of the other videos, made with no video: what recited style alone scores."""
        annotated = tables.read("canonical_annotations", Item)
        if unasked := [item for item in tables.read("questions_over_limit", RawItem) if item.answer.strip()]:
            annotated += canonicalise(unasked, {})
            annotated = grouped(annotated, links_of(annotated, inputs))
        tables.write(Candidate, cross_fitted_blind(annotated, data.subsets(tables)["holdout"]))

    @dg.asset(
        deps=[assets[name] for name in project.recipe.evaluate.models], code_version=version(project, board, assets)
    )
    @skip_if_fresh
    def submissions(tables: Tables) -> None:
        """Each model's answers as the board's own file, in `submissions/`."""
        for name, path in submission_files(project).items():
            board.files.write_submission(tables.output(path), asked(tables), submitted(tables, name))

    yield from (blind_candidates, submissions)
    yield from (_model_candidates(project, name, assets[name]) for name in project.recipe.evaluate.models)


def _model_candidates(project: Project, name: str, asset: str) -> dg.AssetsDefinition:
    recipe = project.recipe
    # BERTScore picks among samples, and plays no part otherwise.
    scoring = recipe.answering.samples > 1 and recipe.scoring

    @dg.asset(
        name=asset,
        description=f"The answers of `{name}`, as it is.",
        deps=["subsets"],
        code_version=version(project, name, recipe.models[name], recipe.answering, recipe.seed, scoring),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def candidates(tables: Tables, models: Models) -> dg.MaterializeResult:
        who = Answerer(name, "base", recipe.models[name])
        rows = answering.stages(tables, models).candidates(who, data.subsets(tables), models.scorer())
        tables.write(Candidate, rows)
        return dg.MaterializeResult(metadata={"blank": sum(not row.answer for row in rows)})

    return candidates
