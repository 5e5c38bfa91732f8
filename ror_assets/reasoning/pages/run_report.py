"""The run's report: one HTML file that opens offline."""

import base64
import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item
from ror_assets.files import write_text
from ror_assets.perception.records import Fact
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.pages import charts, figures, glossary
from ror_assets.reasoning.pages.item_list import fact_lists, filmstrips, item_entries
from ror_assets.reasoning.pages.scoreboard import scoreboard
from ror_assets.reasoning.pages.significance import SignificanceRow
from ror_assets.reasoning.pages.summary import blind_warning, position_warning, summary
from ror_assets.reasoning.pages.variant_table import VariantScore
from ror_assets.reasoning.records import BiasFigure, Candidate, EditTrial, Verdict
from ror_assets.reasoning.traces.records import TraceFigure
from ror_assets.scoring.bertscore import unofficial_warning
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import ENOUGH_VIDEOS
from ror_assets.templating import render
from ror_assets.video.records import Clip
from ror_assets.video.store import FrameStore


@dataclass(frozen=True)
class RunReport:
    """All that the page shows. A section with no records is left out."""

    scoring: ScoringSettings
    """What the scores were computed with, so that the page can say if they are official."""
    _: KW_ONLY
    title: str = "Run report"
    items: Sequence[Item] = ()
    """Those with a verdict or a candidate are listed."""
    clips: Mapping[str, Clip] = field(default_factory=dict)
    frames: FrameStore | None = None
    candidates: Sequence[Candidate] = ()
    verdicts: Sequence[Verdict] = ()
    """Of the submitted policy alone. Without any, the page compares the candidates' systems as models."""
    scores: Sequence[ItemScore] = ()
    significance: Sequence[SignificanceRow] = ()
    variants: Sequence[VariantScore] = ()
    steps: Sequence[tuple[EditTrial, bool]] = ()
    """Each edit and step that was tried on validation, and whether it is applied."""
    bias: Sequence[BiasFigure] = ()
    findings: Sequence[Finding] = ()
    trace_figures: Sequence[TraceFigure] = ()
    losses: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each specialist's training loss by step."""
    warnings: Sequence[str] = ()
    facts: Sequence[Fact] = ()
    outside: Collection[str] = ()
    """The systems whose candidates were made elsewhere."""
    variants_only: Collection[str] = ()
    """Those that are scored, and that the judge is not offered."""


def write_report(path: Path, report: RunReport) -> None:
    entries = item_entries(report.items, report.candidates, report.verdicts, report.scores, report.findings)
    shown = {entry["video"] for entry in entries}
    clips = {video: clip for video, clip in report.clips.items() if video in shown and clip.shows_frames}
    answering = {candidate.system for candidate in report.candidates}
    board = scoreboard(report.significance, report.scores, answering, report.outside, report.variants_only)
    policy = report.verdicts[0].policy if report.verdicts else ""
    warnings = (position_warning(report.bias, report.verdicts), unofficial_warning(report.scoring), *report.warnings)
    script = render("reasoning/pages/run_page/items.js")
    page = render(
        "reasoning/pages/run_page/page.html",
        title=report.title,
        official=report.scoring.is_official,
        summary=summary(board),
        alarm=blind_warning(board),
        warnings=list(dict.fromkeys(filter(None, warnings))),
        policy=policy,
        board=board,
        steps=report.steps,
        about_steps=glossary.STEPS,
        variants=report.variants,
        evaluation=board.best("model") is not None,
        bias=figures.bias_table(report.bias),
        gap=figures.gap_recovered(report.bias, policy),
        audit=figures.audit_rules(report.findings),
        trace_figures=report.trace_figures,
        curves={name: curve for name, losses in report.losses.items() if (curve := charts.loss_curve(losses))},
        data={
            "items": entries,
            "strips": filmstrips(clips, report.frames) if report.frames else [],
            "facts": fact_lists(report.facts, shown),
            "grounds": glossary.GROUNDS,
            "subsets": glossary.SUBSETS,
        },
        meaning=glossary.meaning,
        metrics=glossary.METRICS,
        figure_text=figures.figure_text,
        enough_videos=ENOUGH_VIDEOS,
        words=figures.words,
        number=figures.number,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page)
