"""Scores for submission files, with no project and no video."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ror_assets.api.paths import PathLike, as_path, as_paths
from ror_assets.boards.loading import find_board
from ror_assets.errors import RorError
from ror_assets.incidents.captions.sheet import is_report_sheet, read_reports
from ror_assets.incidents.events.labels import is_event_sheet
from ror_assets.project.config import inputs_in
from ror_assets.scoring.submission import ScoredSubmission, official_bertscore, score_submissions


def score(
    gold: PathLike,
    submission: PathLike,
    *,
    board: str | None = None,
    allow_missing: bool = False,
    project: PathLike = ".",
) -> dict[str, Any]:
    """The official metrics, and counts of blank and unreadable answers. Incidents get their own metrics.

    `allow_missing` scores only the items that have a row. `project`, if it is one, gives the board and the columns.
    """
    if board is None and is_event_sheet(as_path(submission)):
        from ror_assets.incidents.events.scores import score_event_file

        return score_event_file(as_path(gold), as_path(submission), allow_missing)
    if board is None and is_report_sheet(as_path(gold)):
        from ror_assets.incidents.captions.scores import score_reports

        return score_reports(read_reports(as_path(gold)), read_reports(as_path(submission)), allow_missing)
    (scored,) = scored_files(gold, [submission], board, allow_missing, project)
    return scored.metrics() | scored.counts()


def compare(
    gold: PathLike,
    a: PathLike,
    b: PathLike,
    *more: PathLike,
    board: str | None = None,
    resamples: int = 10_000,
    seed: int = 0,
    allow_missing: bool = False,
    project: PathLike = ".",
) -> dict[str, Any]:
    """Submission B minus A, overall and `by_task`, with intervals over whole videos and a `verdict`.

    `systems` ranks all the files, each with its gap to the best. Every interval and verdict allows for their number.
    """
    from ror_assets.scoring import significance

    if not 100 <= resamples <= 1_000_000 or seed < 0:
        raise RorError(f"resamples must be 100 to 1,000,000 and seed 0 or more, but they are {resamples} and {seed}.")
    paths = as_paths([a, b, *more])
    scored = scored_files(gold, paths, board, allow_missing, project)
    figures = [one.metrics() | one.counts() for one in scored]
    names, pairs = _names(paths), math.comb(len(paths), 2)

    def plain(gap: significance.Comparison) -> dict[str, Any]:
        found = asdict(gap)
        return found | {
            "by_task": {
                task: {key: one[key] for key in one if key != "by_task"} for task, one in found["by_task"].items()
            }
        }

    ranking = significance.rank({name: one.scores for name, one in zip(names, scored, strict=True)}, resamples, seed)
    return {
        "metric": "leaderboard_mean" if "leaderboard_mean" in figures[0] else "mean",
        **plain(significance.compare(scored[0].scores, scored[1].scores, resamples, seed, pairs)),
        "a": figures[0],
        "b": figures[1],
        "systems": {
            one.system: figures[names.index(one.system)] | {"to_best": one.gap and plain(one.gap)} for one in ranking
        },
    }


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' own names if those tell them apart, or else their paths, or else their places too."""
    for names in ([path.name for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(names):
            return names
    return [f"{place}: {path}" for place, path in enumerate(paths, start=1)]


def scored_files(
    gold: PathLike, submissions: Sequence[PathLike], board: str | None, allow_missing: bool, project: PathLike
) -> list[ScoredSubmission]:
    folder = as_path(project)
    chosen, similarity = find_board(board, folder), official_bertscore(folder)
    return score_submissions(as_path(gold), as_paths(submissions), similarity, allow_missing, chosen, inputs_in(folder))
