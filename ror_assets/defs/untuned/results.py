"""An evaluation's scores, its report, and its runs in MLflow."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic_core import from_json

from ror_assets.boards.loading import board_of
from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import RawItem, by_video
from ror_assets.defs.answering import views as answering
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Mlflow, Models, Tables, registry_state
from ror_assets.defs.untuned.answers import asked, candidate_tables, submission_files, submitted
from ror_assets.files import digest, write_json
from ror_assets.project.layout import Project
from ror_assets.reasoning.pages.evaluation_warnings import evaluation_warnings
from ror_assets.reasoning.pages.run_report import RunReport, write_report
from ror_assets.reasoning.pages.significance import SignificanceRow
from ror_assets.registry.evaluations import log_evaluation
from ror_assets.scoring.bertscore import unofficial_warning
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.submission import score_submission
from ror_assets.video.store import FrameStore

GROUP = "evaluation"
REPORT_FILE, METRICS_FILE = "report.html", "metrics.json"


def read_metrics(project: Project) -> dict[str, dict[str, Any]]:
    """By system, as `ror score --json` gives them. Empty if no question has an answer."""
    return from_json((project.root / METRICS_FILE).read_bytes())


def definitions(project: Project) -> Iterator[object]:
    recipe, board, assets = project.recipe, board_of(project), candidate_tables(project)

    @dg.asset(deps=list(assets.values()), code_version=version(project, recipe.scoring, board, [*assets]), **on_gpu())
    @skip_if_fresh
    def scores(tables: Tables, models: Models) -> None:
        """Each item's score for every model and for the blind baseline, and their sums in `metrics.json`."""
        items, scorer = data.subsets(tables)["holdout"], models.scorer()
        scored = {
            name: score_submission(name, items, submitted(tables, name), scorer, board) for name in assets if items
        }
        tables.write(ItemScore, [score for one in scored.values() for score in one.scores])
        metrics = {name: one.metrics() | one.counts() for name, one in scored.items()}
        write_json(tables.output(project.root / METRICS_FILE), metrics)

    @dg.asset(deps=["significance_report", "annotation_audit"], code_version=version(project, recipe.scoring))
    @skip_if_fresh
    def run_report(tables: Tables) -> dg.MaterializeResult:
        """`report.html`: the scoreboard, the comparisons and every answer, in one file that opens offline."""
        items, scores, candidates = (
            asked(tables),
            tables.read("scores", ItemScore),
            answering.candidates(tables, assets.values()),
        )
        unasked = len(by_video(tables.read("questions_over_limit", RawItem)))
        unofficial = unofficial_warning(recipe.scoring) if scores else None
        warnings = [*filter(None, [unofficial]), *evaluation_warnings(items, candidates, scores, unasked)]
        if scores:
            report = RunReport(
                scoring=recipe.scoring,
                title=project.root.name,
                items=items,
                clips=data.clips(tables),
                frames=FrameStore(project.stores),
                candidates=candidates,
                scores=scores,
                significance=tables.read("significance_report", SignificanceRow),
                findings=tables.read("annotation_audit", Finding),
                warnings=warnings,
            )
            write_report(tables.output(project.root / REPORT_FILE), report)
        else:
            # It would be taken for the report on these questions.
            (project.root / REPORT_FILE).unlink(missing_ok=True)
        return dg.MaterializeResult(metadata={"warnings": "\n".join(warnings)})

    @dg.asset(deps=["scores", "submissions"], kinds={"mlflow"})
    @skip_if_fresh(state=registry_state)
    def logged_evaluation(context: dg.AssetExecutionContext, tables: Tables, registry: Mlflow) -> dg.MaterializeResult:
        """An MLflow run for each model and for the baseline, with its settings, its scores and its submission."""
        items, metrics, files = asked(tables), read_metrics(project), submission_files(project)
        tags = {"dagster_run_id": context.run.run_id, "recipe": project.recipe_name, "board": board.name}
        tags["questions_digest"] = digest([(item.video_id, item.question, item.answer) for item in items])[:16]
        runs = {}
        with registry.open() as opened:
            for name in (name for name in assets if name in metrics or name in files):
                settings: dict[str, Any] = {"videos": len(by_video(items)), "scoring": recipe.scoring.output_settings()}
                if name in files:
                    method = {"model": recipe.models[name], "frames": recipe.frames, "answering": recipe.answering}
                    settings |= {key: section.output_settings() for key, section in method.items()}
                runs[name] = log_evaluation(opened, name, metrics.get(name, {}), settings, tags, files.get(name))
        return dg.MaterializeResult(metadata={"MLflow runs": "\n".join(f"{name}: {run}" for name, run in runs.items())})

    yield from (scores, run_report, logged_evaluation)
