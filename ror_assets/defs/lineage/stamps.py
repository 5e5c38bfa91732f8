"""The stamp that a finished asset leaves: a hash of all that went into it, and of each file that came out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ror_assets.defs.lineage.graph import Graph, Node
from ror_assets.defs.lineage.sources import statuses
from ror_assets.files import digest, file_digest, folder_digest, write_json
from ror_assets.project.layout import Project


@dataclass(frozen=True)
class Stamp:
    version: str
    """Of the asset's code and settings."""
    inputs: dict[str, str]
    """The data version of each dependency, and of each asset further upstream that it read."""
    state: str
    file_times: str
    """Of its sources. Large ones are only sampled, so when they are touched the asset reads them again."""
    run_id: str
    """The run that made it."""
    outputs: dict[str, str]
    """The hash of each file or folder written, by its path in the project."""
    metadata: dict[str, Any] = field(default_factory=dict)
    rich_metadata: dict[str, str] = field(default_factory=dict)
    """Dagster's own kinds of value, serialised."""
    unfinished: str = ""
    """Why the next run makes it again."""
    store_formats: dict[str, int] = field(default_factory=dict)
    """See `upgrades.store_formats`."""
    failed_checks: dict[str, str] = field(default_factory=dict)
    """The blocking ones. Dagster's own blocking holds only within a run."""

    @property
    def data_version(self) -> str:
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


def content_digest(path: Path) -> str:
    """Empty if there is nothing at the path."""
    return folder_digest(path) if path.is_dir() else file_digest(path) if path.is_file() else ""


def data_version(project: Project, node: Node) -> str | None:
    """None if it has not been made. An asset that leaves no stamp counts by its table and the file it supplies."""
    if node.source:
        return node.source.version(project)
    if not node.stamped:
        return digest([content_digest(path) for path in (project.table(node.name), node.writes) if path])
    return stamp.data_version if (stamp := read_stamp(project, node.name)) else None


def outside_state(project: Project, node: Node) -> str:
    return digest(node.state and node.state(project))


def file_times(project: Project, graph: Graph, node: Node) -> str:
    files = (file for source in graph.sources_of(node) if source.large for file in statuses(project, source.paths))
    return digest(sorted((name, status.st_mtime_ns) for name, _, status in files))


def is_current(project: Project, graph: Graph, node: Node, stamp: Stamp) -> bool:
    """Whether the asset's code, settings and inputs are those that it was made from."""
    if stamp.version != node.version or not set(node.deps) <= stamp.inputs.keys() <= graph.nodes.keys():
        return False
    return all(data_version(project, graph.nodes[name]) == made_from for name, made_from in stamp.inputs.items())


def is_intact(project: Project, stamp: Stamp) -> bool:
    return all(content_digest(project.root / name) == content for name, content in stamp.outputs.items())


def valid_stamp(project: Project, graph: Graph, node: Node) -> Stamp | None:
    """The asset's stamp, if nothing is known to have changed."""
    stamp = read_stamp(project, node.name)
    if stamp is None or stamp.unfinished or stamp.failed_checks or not is_current(project, graph, node, stamp):
        return None
    return stamp if stamp.state == outside_state(project, node) and is_intact(project, stamp) else None


def fresh_stamp(project: Project, graph: Graph, node: Node) -> Stamp | None:
    """The asset's stamp, if it is valid and none of its sources has been touched."""
    stamp = valid_stamp(project, graph, node)
    return stamp if stamp and stamp.file_times == file_times(project, graph, node) else None
