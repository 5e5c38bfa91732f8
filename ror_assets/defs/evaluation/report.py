"""The run's report."""

from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item, RawItem, by_video
from ror_assets.defs.answering import views as answering
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import version
from ror_assets.defs.evaluation.variants import REPORT_FILE, asked, results_folder
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Tables
from ror_assets.defs.training import views as training
from ror_assets.project.layout import Project
from ror_assets.reasoning.judge.grounding import without_harm
from ror_assets.reasoning.pages.evaluation_warnings import evaluation_warnings
from ror_assets.reasoning.pages.run_report import RunReport, write_report
from ror_assets.reasoning.pages.significance import SignificanceRow
from ror_assets.reasoning.pages.variant_table import VariantScore
from ror_assets.reasoning.pages.warnings import run_warnings
from ror_assets.reasoning.records import BiasFigure, Verdict
from ror_assets.reasoning.specialists.roster import compared, roster
from ror_assets.reasoning.traces.records import TraceFigure
from ror_assets.scoring.bertscore import unofficial_warning
from ror_assets.scoring.records import ItemScore
from ror_assets.video.store import FrameStore


def definitions(project: Project) -> Iterator[object]:
    recipe, members = project.recipe, roster(project)
    deps = ["significance_report", "annotation_audit", *["variant_scores"] * bool(compared(members))]
    if not recipe.is_evaluation:
        deps += ["judge_bias_report", *data.facts_if(recipe.uses_facts)]

    @dg.asset(deps=deps, code_version=version(project, recipe.scoring))
    @skip_if_fresh
    def run_report(tables: Tables) -> dg.MaterializeResult:
        """`report.html`: the scoreboard, the plots, the audit and every item, in one file that opens offline."""
        report = RunReport(
            scoring=recipe.scoring,
            title=project.root.name,
            clips=data.clips(tables),
            frames=FrameStore(project.stores),
            candidates=answering.candidates(tables, dict.fromkeys(one.table for one in members)),
            scores=tables.read("scores", ItemScore),
            significance=tables.read("significance_report", SignificanceRow),
            variants=tables.read("variant_scores", VariantScore) if "variant_scores" in deps else [],
        )
        report = (_of_an_evaluation if recipe.is_evaluation else _of_a_run)(tables, report)
        path = results_folder(project) / REPORT_FILE
        if report.scores or not recipe.is_evaluation:
            write_report(tables.output(path), report)
        else:
            # It would be taken for the report on these questions.
            path.unlink(missing_ok=True)
        return dg.MaterializeResult(metadata={"warnings": "\n".join(report.warnings)})

    yield run_report


def _of_an_evaluation(tables: Tables, report: RunReport) -> RunReport:
    items, unasked = asked(tables), len(by_video(tables.read("questions_over_limit", RawItem)))
    unofficial = unofficial_warning(report.scoring) if report.scores else None
    warnings = [*filter(None, [unofficial]), *evaluation_warnings(items, report.candidates, report.scores, unasked)]
    return replace(report, items=items, findings=tables.read("annotation_audit", Finding), warnings=warnings)


def _of_a_run(tables: Tables, report: RunReport) -> RunReport:
    recipe, subsets, clips = tables.project.recipe, data.subsets(tables), report.clips
    tuning = training.rounds(recipe)[0]
    adapters = {name: training.adapter(tables, asset) for name, asset in tuning.adapters.items()}

    def lengths(items: list[Item]) -> list[float]:
        return [clips[video_id].video.duration for video_id in by_video(items) if video_id in clips]

    return replace(
        report,
        items=[*tables.read("canonical_annotations", Item), *subsets["submission"]],
        verdicts=tables.read("final_verdicts", Verdict),
        steps=[
            (one, without_harm(recipe.grounding, [one]) == recipe.grounding) for one in answering.edit_trials(tables)
        ],
        bias=tables.read("judge_bias_report", BiasFigure),
        findings=[finding for table in data.audits(recipe) for finding in tables.read(table, Finding)],
        trace_figures=tables.read(f"{tuning.traces}_figures", TraceFigure) if tuning.traces else [],
        losses={
            name: [loss.value for loss in one.train_loss] for name, one in adapters.items() if one and one.train_loss
        },
        warnings=run_warnings(
            report.scores, lengths(subsets["validation"]), lengths(subsets["submission"]), recipe.scoring
        ),
        facts=data.facts(tables) if recipe.uses_facts else [],
        outside=list(recipe.judge.outside),
        variants_only=[one.name for one in roster(tables.project) if one.role == "variant"],
    )
