"""Reason-or-Recite: traffic-video reasoning as a library, as Dagster assets and as the `ror` command.

import ror_assets as ror

ror.report("clips/", "reports/")
ror.open_project("my-project").run()
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ror_assets.api.auditing import audit
    from ror_assets.api.evaluating import evaluate
    from ror_assets.api.projects import ProjectFolder, open_project
    from ror_assets.api.reporting import report
    from ror_assets.api.scoring import compare, score
    from ror_assets.errors import RorError
    from ror_assets.reasoning.records import Candidate
    from ror_assets.reasoning.specialists.protocol import Specialist

__all__ = [
    "Candidate",
    "ProjectFolder",
    "RorError",
    "Specialist",
    "audit",
    "compare",
    "evaluate",
    "open_project",
    "report",
    "score",
]

# Imported on first use, so that `import ror_assets` and `ror --help` load neither Dagster nor torch.
_MODULES = {
    "Candidate": "reasoning.records",
    "ProjectFolder": "api.projects",
    "RorError": "errors",
    "Specialist": "reasoning.specialists.protocol",
    "audit": "api.auditing",
    "compare": "api.scoring",
    "evaluate": "api.evaluating",
    "open_project": "api.projects",
    "report": "api.reporting",
    "score": "api.scoring",
}

# Each library reads its switch on import, so these are set before any of them loads.
os.environ.update(
    DAGSTER_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
)
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
