"""How good the reports are: against references, and by people's blind votes."""

from collections.abc import Iterator
from dataclasses import dataclass

import dagster as dg

from ror_assets.defs.declaring import ON_REQUEST, only_if, only_with
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.files import flatten, write_json
from ror_assets.incidents.captions.scores import score_reports
from ror_assets.incidents.captions.sheet import read_reports
from ror_assets.incidents.records import IncidentReport
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.review.results import Match, Standing, export_winner, read_results, why_no_winner

SCORES_FILE = "report_scores.json"
WINNER_FILE = "final_submission.csv"


@dataclass(frozen=True)
class ReportScore:
    metric: str
    value: float | None


def definitions(project: Project) -> Iterator[object]:
    references, votes = project.inputs.incident_references, project.review / "votes.sqlite"
    yield Source("reference_file", "Your reference reports: `incident_references` in ror.yaml.", [references])
    yield Source("votes", "The votes that raters gave in `ror review`.", [votes])

    @dg.asset(deps=["incident_reports", "reference_file"], metadata=only_with(project, "incident_references"))
    @skip_if_fresh
    def report_scores(tables: Tables) -> dg.MaterializeResult:
        """The reports against references: CIDEr-D, METEOR, SPICE where it runs, accuracy by field and onset error."""
        if references is None:
            raise RorError(f"{project.root / CONFIG_FILE} names no `incident_references`. Add a CSV of reports.")
        reports = [row.report for row in tables.read("incident_reports", IncidentReport) if row.report]
        scores = score_reports(read_reports(references), reports)
        write_json(tables.output(project.out / SCORES_FILE), scores)
        notes = "\n".join(scores.pop("notes"))
        tables.write(ReportScore, [ReportScore(metric, value) for metric, value in flatten(scores)])
        return dg.MaterializeResult(metadata={"notes": notes})

    @dg.asset(deps=["votes"], tags=ON_REQUEST, metadata=only_if(votes.exists(), "Collect votes with `ror review`."))
    @skip_if_fresh
    def ab_results(tables: Tables) -> dg.MaterializeResult:
        """The ranking from `ror review`, its tests and the raters' agreement. The winner is the final submission."""
        results, final = read_results(project.review), project.out / WINNER_FILE
        tables.write(Standing, results.ranking)
        tables.write(Match, results.matches, "ab_matches")
        if results.winner:
            export_winner(project.review, tables.output(final))
        else:
            final.unlink(missing_ok=True)
        shown = {key: getattr(results.agreement, key) for key in ("raters", "votes", "kappa")}
        return dg.MaterializeResult(
            metadata={"winner": results.winner or why_no_winner(results), "significant": results.clear, **shown}
        )

    yield from (report_scores, ab_results)
