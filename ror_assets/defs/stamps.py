"""Decides what is fresh.

Dagster marks stale assets but does not skip fresh ones, and it cannot see the user's files. So each finished step
leaves a stamp: a hash of all that went into it, and of each file that came out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ror_assets.defs.step import Step
from ror_assets.files import digest, file_digest, write_json
from ror_assets.project.layout import Project
from ror_assets.project.settings.section import output_value
from ror_assets.project.shipped import PACKAGE


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    detail: str


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    run_id: str
    outputs: dict[str, str]
    """The hash of each file written, by its path in the project."""
    metadata: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, CheckResult] = field(default_factory=dict)
    blocked: str = ""
    """Why nothing downstream may be made."""
    complete: bool = True
    """False when some requests failed, so that the next run asks again."""
    code_version: str = ""

    @property
    def version(self) -> str:
        return digest(self.outputs)[:16]


_STAMP = TypeAdapter(Stamp)


def _path(project: Project, name: str) -> Path:
    return project.state / "stamps" / f"{name}.json"


def read_stamp(project: Project, name: str) -> Stamp | None:
    try:
        return _STAMP.validate_json(_path(project, name).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def write_stamp(project: Project, name: str, stamp: Stamp) -> None:
    write_json(_path(project, name), stamp)


@cache
def _source_digest() -> str:
    """After an upgrade every step runs again. The stores make that cheap, unless a prompt or a setting changed."""
    files = [
        path for pattern in ("*.py", "*.jinja", "*.html", "*.svg", "*.css", "*.js") for path in PACKAGE.rglob(pattern)
    ]
    return digest({path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in files})


def code_version(step: Step, project: Project) -> str:
    return digest(_source_digest(), output_value(step.settings(project)))[:16]


def fingerprint(step: Step, project: Project, upstream: Mapping[str, Stamp]) -> str:
    versions = {name: upstream[name].version for name in step.deps}
    return digest(code_version(step, project), step.sources(project), versions)


def fresh_stamp(step: Step, project: Project, expected: str) -> Stamp | None:
    """The step's stamp, if it has this fingerprint and its files are as it left them."""
    stamp = read_stamp(project, step.name)
    if stamp is None or stamp.fingerprint != expected or stamp.blocked or not stamp.complete:
        return None
    return stamp if is_intact(stamp, project) else None


def is_intact(stamp: Stamp, project: Project) -> bool:
    files = {project.root / name: content for name, content in stamp.outputs.items()}
    return all(path.is_file() and file_digest(path) == content for path, content in files.items())
