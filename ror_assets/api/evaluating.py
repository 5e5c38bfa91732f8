"""Models compared on a set of questions, with no set-up and no training."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ror_assets.api.paths import PathLike, as_path
from ror_assets.api.results import RunResult, result_of
from ror_assets.boards.evaluation import evaluation_settings
from ror_assets.defs.evaluation.variants import read_metrics, submission_files
from ror_assets.defs.first_try import try_the_gpu_first
from ror_assets.defs.launch import bring_up_to_date, one_run_at_a_time
from ror_assets.files import digest
from ror_assets.project.config import point_project
from ror_assets.reasoning.pages.significance import OVERALL, SignificanceRow
from ror_assets.tables import read_records


class Evaluation(RunResult):
    """What `ror eval --json` prints."""

    systems: dict[str, dict[str, Any]]
    """What `ror score` gives, by the name of a model, a variant or `blind`. Empty if no question has an answer."""
    comparisons: list[dict[str, Any]]
    """For each pair, the lead of `system` over `against` in the leaderboard mean, as `value`, and how sure it is."""
    submissions: dict[str, Path]


def evaluate(
    questions: PathLike,
    videos: PathLike,
    models: PathLike | Iterable[PathLike] = (),
    out: PathLike | None = None,
    *,
    limit: int | None = None,
    recipe: str | None = None,
    board: str | None = None,
    variants: PathLike | None = None,
    prompts: PathLike | None = None,
) -> Evaluation:
    """Have each model answer the questions, and score those that have an answer. `limit` counts videos.

    A model is a Hugging Face id, a folder, or a key of the recipe's `models`. Without `out`, the results go to a
    folder in your cache that belongs to these questions. `variants` is a YAML file of systems to compare in the
    models' place, and `prompts` a folder of your own.
    """
    questions = as_path(questions)
    cached = user_cache_path("reason-or-recite") / "evaluations" / digest(str(questions.resolve()), board)[:16]
    folder = (cached if out is None else as_path(out)).resolve()
    names = [str(model) for model in ([models] if isinstance(models, str | os.PathLike) else models)]
    own = (as_path(path) if path else None for path in (variants, prompts))
    settings = evaluation_settings(folder, questions, as_path(videos), names, recipe, board, limit, *own)
    with one_run_at_a_time(folder):
        project = point_project(folder, recipe, settings)
        result = result_of(project, bring_up_to_date(project, first=try_the_gpu_first))
        metrics, rows = read_metrics(project), read_records(project.table("significance_report"), SignificanceRow)
    return {
        "systems": metrics,
        "comparisons": [asdict(row) for row in rows if row.kind == "difference" and row.task == OVERALL],
        "submissions": submission_files(project),
        **result,
    }
