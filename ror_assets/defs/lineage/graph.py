"""What skipping fresh work needs to know of the whole graph, of which a Dagster step sees only its own part."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from ror_assets.defs.lineage.sources import Source
from ror_assets.errors import RorError
from ror_assets.project.layout import Project
from ror_assets.project.problems import suggest


@dataclass(frozen=True)
class Node:
    name: str
    group: str
    deps: tuple[str, ...] = ()
    version: str = ""
    """Of its own code and settings; of a source, its content when the graph was loaded."""
    lineage: str = ""
    """Of `version` and all that is upstream. Dagster marks only an asset's children stale, so it is given this."""
    source: Source | None = None
    stamped: bool = False
    """Whether it has `@skip_if_fresh`."""
    state: Callable[[Project], object] | None = None
    gpus: int = 0
    off: str = ""
    """Why it is switched off."""
    on_request: bool = False
    writes: Path | None = None
    """A file that it supplies as an input."""

    @property
    def by_default(self) -> bool:
        return not (self.source or self.off or self.on_request)


@dataclass(frozen=True)
class Graph:
    nodes: Mapping[str, Node]

    def upstream(self, names: Iterable[str]) -> list[Node]:
        """These assets and all that they need, each after its dependencies, and without the sources."""
        pending = list(names)
        if unknown := [name for name in pending if name not in self.nodes]:
            known = [name for name, node in self.nodes.items() if not node.source]
            raise RorError("\n".join(f"There is no asset `{name}`. {suggest(name, known)}" for name in unknown))
        needed: dict[str, tuple[str, ...]] = {}
        while pending:
            if (name := pending.pop()) not in needed:
                needed[name] = self.nodes[name].deps
                pending += needed[name]
        return [self.nodes[name] for name in TopologicalSorter(needed).static_order() if not self.nodes[name].source]

    def sources_of(self, node: Node) -> list[Source]:
        return [source for name in node.deps if (source := self.nodes[name].source)]

    def defaults(self, *groups: str) -> list[str]:
        """What a bare `ror run` makes, in these groups or in all."""
        return [name for name, node in self.nodes.items() if node.by_default and (node.group in groups or not groups)]
