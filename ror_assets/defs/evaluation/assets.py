"""Scores on the holdout, and how sure they are."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.boards.loading import board_of
from ror_assets.defs.answering import views as answering
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.evaluation.variants import METRICS_FILE, results_folder, submitted
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.files import write_json
from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import COMBINED, ONLY
from ror_assets.reasoning.judge.bias import bias_report
from ror_assets.reasoning.pages.significance import JUDGED, SignificanceRow, significance_rows
from ror_assets.reasoning.records import BiasFigure, Candidate, Hearing, Verdict
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.reasoning.specialists.roster import compared, roster
from ror_assets.scoring import tar
from ror_assets.scoring.records import ItemScore, TaskScore
from ror_assets.scoring.submission import score_submission


@dg.asset(deps=["scores"])
@skip_if_fresh
def judge_bias_report(tables: Tables) -> dg.MaterializeResult:
    """How far position moves the judge, whom it favours, and how much of the oracle's lead each policy recovers."""
    hearings, verdicts = tables.read("judge_hearings", Hearing), tables.read("judge_verdicts", Verdict)
    figures = bias_report(hearings, verdicts, tables.read("scores", ItemScore))
    tables.write(BiasFigure, figures)
    overall = {f"{one.measure} {one.subject}".strip(): one.value for one in figures if one.task == "all"}
    return dg.MaterializeResult(metadata=overall)


def definitions(project: Project) -> Iterator[object]:
    recipe, judge, board, members = project.recipe, project.recipe.judge, board_of(project), roster(project)
    everyone, is_judged = list(dict.fromkeys(one.table for one in members)), not recipe.is_evaluation
    side_by_side = compared(members)
    edits = {"with_place_names": "place_name_edit"} if recipe.grounding.place_names else {}
    edits |= {"with_event_windows": "event_window_edit"} if recipe.grounding.event_windows else {}

    @dg.asset(
        deps=[*everyone, *["final_verdicts"] * is_judged],
        code_version=version(project, recipe.scoring, board, is_judged and (judge.policy, edits), everyone),
        **on_gpu(),
    )
    @skip_if_fresh
    def scores(tables: Tables, models: Models) -> dg.MaterializeResult:
        """Each holdout item's score for every specialist, baseline, variant, policy and edit, and for the oracle."""
        items, scorer = data.subsets(tables)["holdout"], models.scorer()
        scored = {
            one.name: score_submission(one.name, items, submitted(tables, one, items), scorer, board)
            for one in side_by_side
            if items
        }
        if side_by_side:
            metrics = {name: one.metrics() | one.counts() for name, one in scored.items()}
            write_json(tables.output(results_folder(project) / METRICS_FILE), metrics)
        offers: list[tuple[str, Candidate | Verdict]] = [
            (row.system, row) for row in answering.candidates(tables, everyone) if row.system not in scored
        ]
        if is_judged:
            # A specialist alone is on the scoreboard under its own name already.
            picks = tables.read("judge_verdicts", Verdict)
            offers += [
                (row.policy, row) for row in picks if row.policy == judge.policy or not row.policy.startswith(ONLY)
            ]
            for system, table in (edits | {JUDGED: "final_verdicts"}).items():
                offers += [(system, row) for row in tables.read(table, Verdict)]
        rows = [score for one in scored.values() for score in one.scores]
        rows += answering.score_systems(tables, scorer, "holdout", offers)
        judged_among = [one.name for one in members if one.role in ("contender", "outside")]
        judged_among += [BLIND] if is_judged and judge.policy == COMBINED else []
        tables.write(ItemScore, [*rows, *tar.oracle_scores(rows, judged_among)])
        return dg.MaterializeResult(metadata=tar.summarise(row for row in rows if row.system == JUDGED))

    @dg.asset(deps=["scores"], code_version=version(project, recipe.scoring.resamples, recipe.seed, judge.policy))
    @skip_if_fresh
    def significance_report(tables: Tables) -> None:
        """Intervals from a paired bootstrap over videos, and p-values from flipping signs, corrected across tasks."""
        rows = significance_rows(tables.read("scores", ItemScore), recipe.scoring.resamples, recipe.seed, judge.policy)
        tables.write(SignificanceRow, rows)

    @dg.asset(deps=["scores"], code_version=version(project, board))
    @skip_if_fresh
    def task_scores(tables: Tables) -> None:
        """Each system's score on each task of the board, with the task's weight in the leaderboard mean."""
        tables.write(TaskScore, tar.task_scores(tables.read("scores", ItemScore), board.tasks))

    yield from (scores, task_scores, significance_report)
