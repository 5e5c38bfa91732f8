"""The files that the incident job hands over."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.defs.checking import lists_problems
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.incidents.log import log_state
from ror_assets.defs.resources import ProjectResource, Tables
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import OUTPUTS, write_outputs
from ror_assets.incidents.pages.pictures import EVIDENCE
from ror_assets.incidents.records import IncidentReport
from ror_assets.project.layout import Project


def _log_and_blurring(project: Project) -> object:
    return log_state(project), project.recipe.incidents.log.blur_page


@dg.asset(deps=["incident_log"])
@skip_if_fresh(state=_log_and_blurring)
def incident_pages(project: ProjectResource, tables: Tables) -> None:
    """From the log: `events.csv`, the challenge's `reports.csv` and its copy for spreadsheets, and `index.html`."""
    log = IncidentLog(project.root)
    state = log.state()
    write_outputs(log)
    if log.state() != state:
        tables.unfinished("The log changed meanwhile")
    for name in (*OUTPUTS, EVIDENCE):
        tables.output(project.root / name)


@dg.asset_check(asset="incident_pages", blocking=True)
@lists_problems
def some_clip_has_a_report(tables: Tables) -> Iterator[str]:
    """At least one clip has a report."""
    results = tables.read("incident_reports", IncidentReport)
    if results and not any(result.report for result in results):
        yield f"Every clip failed. {results[0].video_id}: {results[0].failure}"
