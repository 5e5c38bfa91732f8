"""Asset checks as functions that list what is wrong."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from typing import Any

import dagster as dg
from filelock import FileLock

from ror_assets.defs.freshness import call, with_context_and_tables
from ror_assets.defs.lineage.stamps import read_stamp, write_stamp
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.layout import Project

_MOST_SHOWN = 20


def lists_problems(find: Callable[..., Iterable[str]]) -> Any:
    """Goes under `@dg.asset_check`, which passes if the function gives no problem. A table that it cannot read is one.

    A blocking check that fails also blocks later runs. Any other warns.
    """

    @wraps(find)
    def check(context: dg.AssetCheckExecutionContext, **resources: Any) -> dg.AssetCheckResult:
        (spec,), project = context.check_specs, resources["tables"].project
        try:
            problems = list(call(find, context, resources))
        except (RorError, OSError) as error:
            problems = [str(error)]
        more = [f"and {len(problems) - _MOST_SHOWN:,} more"] if len(problems) > _MOST_SHOWN else []
        detail, asset = "\n".join([*problems[:_MOST_SHOWN], *more]), spec.asset_key.to_user_string()
        if problems:
            context.log.warning(detail)
        if spec.blocking:
            with FileLock(project.state / "locks" / f"{asset}.lock"):
                if stamp := read_stamp(project, asset):
                    failed = stamp.failed_checks | {spec.name: detail and f"{spec.description}\n{detail}"}
                    write_stamp(project, asset, replace(stamp, failed_checks={k: v for k, v in failed.items() if v}))
        elif problems and problems != warnings_of(project, asset):
            notice(f"  Check {spec.name}: {detail}")
        severity = dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN
        return dg.AssetCheckResult(passed=not problems, severity=severity, metadata={"detail": detail})

    return with_context_and_tables(check, find, dg.AssetCheckExecutionContext, dg.AssetCheckResult)


def warnings_of(project: Project, asset: str) -> list[str]:
    """The notices that were given while the asset was made."""
    stamp = read_stamp(project, asset)
    return stamp.metadata.get("warnings", "").splitlines() if stamp else []
