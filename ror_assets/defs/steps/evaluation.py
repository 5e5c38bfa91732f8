"""Scores on the holdout, how sure they are, and the run's report."""

from collections.abc import Iterator

from ror_assets.answering.bias import bias_report
from ror_assets.answering.records import BiasFigure, Candidate, Hearing, Verdict
from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item, by_video
from ror_assets.defs.sources import scorer_files
from ror_assets.defs.step import Step, step
from ror_assets.defs.steps import loading
from ror_assets.defs.work import Work
from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import ONLY
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reports.run_report import RunReport, write_report
from ror_assets.reports.significance import JUDGED, SignificanceRow, significance_rows
from ror_assets.reports.warnings import run_warnings
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import oracle_scores, summarise
from ror_assets.traces.records import TraceFigure
from ror_assets.video.store import FrameStore


def _scored_settings(project: Project) -> object:
    recipe = project.recipe
    switches = recipe.grounding.place_names, recipe.grounding.event_windows
    return loading.similarity_settings(project), recipe.judge.policy, switches


def _scores_step(recipe: Recipe) -> Step:
    verdicts = ["judge_verdicts", "place_name_edit", "event_window_edit", "final_verdicts"]

    @step(
        "evaluation",
        [*loading.all_candidates(recipe), *verdicts, "subsets"],
        settings=_scored_settings,
        sources=scorer_files,
        compute="model",
    )
    def scores(work: Work) -> None:
        """Each holdout item's score for every specialist, baseline, policy and edit, and for the oracle."""
        judge, grounding = work.recipe.judge, work.recipe.grounding
        offers: list[tuple[str, Candidate | Verdict]] = [(row.system, row) for row in loading.candidates(work)]
        # A specialist alone is on the scoreboard under its own name already.
        picks = work.read("judge_verdicts", Verdict)
        offers += [(row.policy, row) for row in picks if row.policy == judge.policy or not row.policy.startswith(ONLY)]
        for system, table, is_on in (
            ("with_place_names", "place_name_edit", grounding.place_names),
            ("with_event_windows", "event_window_edit", grounding.event_windows),
            (JUDGED, "final_verdicts", True),
        ):
            offers += [(system, row) for row in work.read(table, Verdict) if is_on]
        rows = loading.score_systems(work, "holdout", offers)
        work.write(ItemScore, [*rows, *oracle_scores(rows, [*work.recipe.contenders, *judge.outside])])
        work.note(summarise(row for row in rows if row.system == JUDGED))

    return scores


@step(
    "evaluation",
    ["scores"],
    settings=lambda project: (project.recipe.scoring.resamples, project.recipe.seed, project.recipe.judge.policy),
)
def significance_report(work: Work) -> None:
    """Intervals from a paired bootstrap over videos, and p-values from flipping signs, corrected across tasks."""
    recipe = work.recipe
    rows = significance_rows(work.read("scores", ItemScore), recipe.scoring.resamples, recipe.seed, recipe.judge.policy)
    work.write(SignificanceRow, rows)


@step("evaluation", ["judge_hearings", "judge_verdicts", "scores"])
def judge_bias_report(work: Work) -> None:
    """How far position moves the judge, whom it favours, and how much of the oracle's lead each policy recovers."""
    hearings, verdicts = work.read("judge_hearings", Hearing), work.read("judge_verdicts", Verdict)
    figures = bias_report(hearings, verdicts, work.read("scores", ItemScore))
    work.write(BiasFigure, figures)
    work.note({f"{one.measure} {one.subject}".strip(): one.value for one in figures if one.task == "all"})


def _report_step(recipe: Recipe) -> Step:
    traces = ["tar_re_traces"] if loading.needs_traces(recipe) else []
    audits = loading.audits(recipe)
    adapters = {name: f"{name}_adapter" for name in recipe.specialists}
    results = ["canonical_annotations", "final_verdicts", "scores", "significance_report", "judge_bias_report"]

    @step(
        "evaluation",
        [*results, *audits, *traces, *adapters.values(), *loading.all_candidates(recipe), *loading.SUBSETS],
        settings=loading.similarity_settings,
    )
    def run_report(work: Work) -> None:
        """`out/report.html`: the scoreboard, the plots, the audit and every item, in one file that opens offline."""
        subsets, clips, scores = loading.subsets(work), loading.clips(work), work.read("scores", ItemScore)

        def lengths(items: list[Item]) -> list[float]:
            return [clips[video_id].video.duration for video_id in by_video(items) if video_id in clips]

        warnings = run_warnings(
            scores, lengths(subsets["validation"]), lengths(subsets["submission"]), work.recipe.scoring
        )
        report = RunReport(
            scoring=work.recipe.scoring,
            title=work.project.root.name,
            items=[*work.read("canonical_annotations", Item), *subsets["submission"]],
            clips=clips,
            frames=FrameStore(work.project.stores),
            candidates=loading.candidates(work),
            verdicts=work.read("final_verdicts", Verdict),
            scores=scores,
            significance=work.read("significance_report", SignificanceRow),
            bias=work.read("judge_bias_report", BiasFigure),
            findings=[finding for table in audits for finding in work.read(table, Finding)],
            trace_figures=[figure for table in traces for figure in work.read(f"{table}_figures", TraceFigure)],
            losses={
                name: [loss.value for loss in loading.adapter(work, asset).train_loss]
                for name, asset in adapters.items()
            },
            warnings=warnings,
        )
        write_report(work.output(work.project.out / "report.html"), report)
        work.note({"warnings": "\n".join(warnings)})

    return run_report


def steps(recipe: Recipe) -> Iterator[Step]:
    yield from (_scores_step(recipe), significance_report, judge_bias_report, _report_step(recipe))
