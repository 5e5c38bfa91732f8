"""A project's Dagster definitions."""

from typing import Any

import dagster as dg

from ror_assets.defs.assets import asset_for, check_for
from ror_assets.defs.automation import jobs_for, nightly_schedule, sensors_for
from ror_assets.defs.engines import executor_for
from ror_assets.defs.graph import steps_for
from ror_assets.project.layout import Project


def definitions_for(project: Project, *more_jobs: Any) -> dg.Definitions:
    steps = steps_for(project.recipe)
    return dg.Definitions(
        assets=[asset_for(step, project) for step in steps.values()],
        asset_checks=[check_for(step, rule, project.root) for step in steps.values() for rule in step.guarantees],
        jobs=[*jobs_for(steps, project), *more_jobs],
        schedules=[nightly_schedule(project)],
        sensors=sensors_for(project),
        executor=executor_for(project),
    )
