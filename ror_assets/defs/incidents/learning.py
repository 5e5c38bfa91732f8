"""People's dismissals teach the cameras."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.defs.declaring import version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.incidents.clips import only_with_footage
from ror_assets.defs.resources import Tables
from ror_assets.incidents.log.dismissals import Dismissed, dismissals_in
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.layout import Project


def _peoples_changes(project: Project) -> int:
    return IncidentLog(project.root).state()[0]


def definitions(project: Project) -> Iterator[object]:
    settings = project.recipe.incidents
    if settings.method != "perception":
        return

    # The log is made from what this teaches, so here it is outside state and no dependency.
    @dg.asset(code_version=version(project, settings.log.learn), metadata=only_with_footage(project))
    @skip_if_fresh(state=_peoples_changes)
    def dismissals(tables: Tables) -> dg.MaterializeResult:
        """The false alarms that people have dismissed at each fixed camera, whose like is not raised there again."""
        rows = dismissals_in(IncidentLog(project.root)) if settings.log.learn else []
        tables.write(Dismissed, rows)
        return dg.MaterializeResult(metadata={"dismissed": sum(len(row.alarms) for row in rows)})

    yield dismissals
