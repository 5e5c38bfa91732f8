"""Systems that are only scored, side by side: an evaluation's models, or a project's variants."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic_core import from_json

from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Item, RawItem, by_video
from ror_assets.dataset.tasks import task_of
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Mlflow, Tables, registry_state
from ror_assets.files import digest
from ror_assets.project.layout import Project
from ror_assets.reasoning.fitness import stock_answer
from ror_assets.reasoning.pages.variant_table import VariantScore, settings_of, variant_table
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists.roster import Member, compared, roster
from ror_assets.registry.evaluations import log_evaluation
from ror_assets.scoring.records import ItemScore
from ror_assets.vlm.costs import Cost

REPORT_FILE, METRICS_FILE = "report.html", "metrics.json"


def results_folder(project: Project) -> Path:
    return project.root if project.recipe.is_evaluation else project.out


def submission_files(project: Project) -> dict[str, Path]:
    folder, suffix = results_folder(project) / "submissions", board_of(project).files.suffix
    return {one.name: folder / f"{one.label}{suffix}" for one in roster(project) if one.role == "variant"}


def read_metrics(project: Project) -> dict[str, dict[str, Any]]:
    """By system, as `ror score --json` gives them. Empty if no question has an answer."""
    return from_json((results_folder(project) / METRICS_FILE).read_bytes())


def asked(tables: Tables) -> list[Item]:
    """What a variant's submission holds: all of an evaluation's questions, and a project's test or else its holdout."""
    subsets = data.subsets(tables)
    if not tables.project.recipe.is_evaluation:
        return subsets["submission"] or subsets["holdout"]
    items = {item.item_id: item for subset in subsets.values() for item in subset}
    return [items[raw.item_id] for raw in tables.read("questions", RawItem) if raw.item_id in items]


def submitted(tables: Tables, member: Member, items: list[Item]) -> dict[str, str]:
    """By item. A variant's blank open answer, at which the official evaluators stop, says that it cannot tell."""
    given = {row.item_id: row.answer for row in tables.read(member.table, Candidate)}
    is_filled = member.role == "variant"
    return {
        item.item_id: given[item.item_id] or (stock_answer(item, None) if is_filled and task_of(item).is_open else "")
        for item in items
    }


def definitions(project: Project) -> Iterator[object]:
    recipe, board, members = project.recipe, board_of(project), compared(roster(project))
    if not members:
        return
    files, settings = submission_files(project), {one.name: settings_of(one) for one in members}

    @dg.asset(deps=[one.table for one in members if one.name in files], code_version=version(project, board, files))
    @skip_if_fresh
    def submissions(tables: Tables) -> None:
        """Each model's or variant's answers as the board's own file, in `submissions/`."""
        items = asked(tables)
        for one in (one for one in members if one.name in files):
            board.files.write_submission(tables.output(files[one.name]), items, submitted(tables, one, items))

    @dg.asset(deps=["scores"], code_version=version(project, settings, recipe.scoring.resamples, recipe.seed))
    @skip_if_fresh
    def variant_scores(tables: Tables) -> None:
        """A row for each: what differs, its score, its gap to the best with a corrected interval, tokens and time."""
        costs = {one.name: tables.read(f"{one.label}_cost", Cost)[0] for one in members}
        scores = tables.read("scores", ItemScore)
        tables.write(VariantScore, variant_table(settings, scores, costs, recipe.scoring.resamples, recipe.seed))

    @dg.asset(deps=["variant_scores", "submissions"], code_version=version(project, settings), kinds={"mlflow"})
    @skip_if_fresh(state=registry_state)
    def logged_evaluation(context: dg.AssetExecutionContext, tables: Tables, registry: Mlflow) -> dg.MaterializeResult:
        """An MLflow run for each, with its settings, its prompts, its scores, its cost and its submission."""
        items, metrics = data.subsets(tables)["holdout"] or asked(tables), read_metrics(project)
        costs = {row.system: row.cost for row in tables.read("variant_scores", VariantScore)}
        tags = {"dagster_run_id": context.run.run_id, "recipe": project.recipe_name, "board": board.name}
        tags["questions_digest"] = digest([(item.video_id, item.question, item.answer) for item in items])[:16]
        shared, runs = {"videos": len(by_video(items)), "scoring": recipe.scoring.output_settings()}, {}
        with registry.open() as opened:
            for one in (one for one in members if one.name in metrics or one.name in files):
                figures, prompts = metrics.get(one.name, {}) | costs[one.name], getattr(one.specialist, "prompts", None)
                values, file = shared | settings[one.name], files.get(one.name)
                runs[one.name] = log_evaluation(opened, one.name, figures, values, tags, file, prompts)
        return dg.MaterializeResult(metadata={"MLflow runs": "\n".join(f"{name}: {run}" for name, run in runs.items())})

    yield from (submissions, variant_scores, logged_evaluation)
