"""The run's report."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item, by_video
from ror_assets.defs.answering import views as answering
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Tables
from ror_assets.defs.training import views as training
from ror_assets.perception.records import Fact
from ror_assets.project.layout import Project
from ror_assets.reasoning.pages.run_report import RunReport, write_report
from ror_assets.reasoning.pages.significance import SignificanceRow
from ror_assets.reasoning.pages.warnings import run_warnings
from ror_assets.reasoning.records import BiasFigure, Verdict
from ror_assets.reasoning.traces.records import TraceFigure
from ror_assets.scoring.records import ItemScore
from ror_assets.video.store import FrameStore


def definitions(project: Project) -> Iterator[object]:
    recipe, tuning = project.recipe, training.rounds(project.recipe)[0]

    @dg.asset(
        deps=["significance_report", "judge_bias_report", *(["video_facts"] if recipe.uses_facts else [])],
        code_version=version(project, recipe.scoring),
    )
    @skip_if_fresh
    def run_report(tables: Tables) -> dg.MaterializeResult:
        """`out/report.html`: the scoreboard, the plots, the audit and every item, in one file that opens offline."""
        subsets, clips, scores = data.subsets(tables), data.clips(tables), tables.read("scores", ItemScore)
        adapters = {name: training.adapter(tables, asset) for name, asset in tuning.adapters.items()}

        def lengths(items: list[Item]) -> list[float]:
            return [clips[video_id].video.duration for video_id in by_video(items) if video_id in clips]

        warnings = run_warnings(scores, lengths(subsets["validation"]), lengths(subsets["submission"]), recipe.scoring)
        report = RunReport(
            scoring=recipe.scoring,
            title=project.root.name,
            items=[*tables.read("canonical_annotations", Item), *subsets["submission"]],
            clips=clips,
            frames=FrameStore(project.stores),
            candidates=answering.candidates(tables, answering.all_candidates(recipe)),
            verdicts=tables.read("final_verdicts", Verdict),
            scores=scores,
            significance=tables.read("significance_report", SignificanceRow),
            bias=tables.read("judge_bias_report", BiasFigure),
            findings=[finding for table in data.audits(recipe) for finding in tables.read(table, Finding)],
            trace_figures=tables.read(f"{tuning.traces}_figures", TraceFigure) if tuning.traces else [],
            losses={
                name: [loss.value for loss in one.train_loss]
                for name, one in adapters.items()
                if one and one.train_loss
            },
            warnings=warnings,
            facts=tables.read("video_facts", Fact) if recipe.uses_facts else [],
            outside=list(recipe.judge.outside),
        )
        write_report(tables.output(project.out / "report.html"), report)
        return dg.MaterializeResult(metadata={"warnings": "\n".join(warnings)})

    yield run_report
