"""A project's Dagster definitions, gathered from the subject folders."""

import importlib
import pkgutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from types import ModuleType
from typing import Any

import dagster as dg

from ror_assets.defs.automation import jobs_for, nightly_schedule, sensors_for
from ror_assets.defs.declaring import GPUS_TAG, ON_REQUEST, SHARDED_TAG, SWITCHED_OFF
from ror_assets.defs.engines import executor_for
from ror_assets.defs.lineage.code import code_digest
from ror_assets.defs.lineage.graph import Graph, Node
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.lineage.upgrades import retraining_warnings
from ror_assets.defs.own_assets import OWN_GROUP, own_modules, written_file
from ror_assets.defs.queries import query_assets
from ror_assets.defs.resources import resources_for
from ror_assets.defs.shards import sharded
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.layout import CONFIG_FILE, Project

_NO_GROUP = "default"
_RESULTS_OF_AN_EVALUATION = ("task_scores", "run_report", "logged_evaluation")


@dataclass(frozen=True)
class Declared:
    """A project's assets and checks as their modules wrote them, and the graph that they form."""

    project: Project
    assets: list[dg.AssetsDefinition]
    checks: list[dg.AssetChecksDefinition]
    graph: Graph

    def defaults(self, *groups: str) -> list[str]:
        if names := self.graph.defaults(*groups):
            return names
        raise RorError(f"{self.project.root / CONFIG_FILE} names no `annotations` and no `incident_videos`. Add one.")

    def needed(self, names: Sequence[str]) -> list[Node]:
        """These assets, or the default ones, and all that they need."""
        return self.graph.upstream(names or self.defaults())

    def definitions(
        self, *jobs: Any, resources: Mapping[str, object] | None = None, all_on: bool = False
    ) -> dg.Definitions:
        """With `all_on`, what is switched off can be made too."""
        off = {name for name, node in self.graph.nodes.items() if node.off and not all_on}
        sources = [
            _observed(node.source, node.group, self.project) for node in self.graph.nodes.values() if node.source
        ]
        return dg.Definitions(
            assets=[*sources, *(self._completed(asset, off) for asset in self.assets)],
            asset_checks=[one for one in self.checks if off.isdisjoint(_name(key.asset_key) for key in one.check_keys)],
            jobs=[*jobs_for(self.graph, off), *jobs],
            schedules=[nightly_schedule(self.project)],
            sensors=sensors_for(self.project),
            resources=resources_for(self.project, self.graph) | dict(resources or {}),
            executor=executor_for(self.project),
        )

    def _completed(self, asset: dg.AssetsDefinition, off: set[str]) -> dg.AssetsDefinition:
        def complete(spec: dg.AssetSpec) -> dg.AssetSpec:
            node = self.graph.nodes[_name(spec.key)]
            spec = spec.replace_attributes(
                group_name=node.group, code_version=node.lineage, kinds=spec.kinds or {"python"}
            )
            for warning in retraining_warnings(self.project, [node.name]).values():
                spec = spec.replace_attributes(description=f"**{warning}**\n\n{spec.description}")
            writers = set(node.deps) - {_name(dep.asset_key) for dep in spec.deps}
            return spec.merge_attributes(
                deps=[dg.AssetKey.from_user_string(name) for name in sorted(writers)],
                metadata={SWITCHED_OFF: node.off} if node.off else {},
            )

        asset = asset.map_asset_specs(complete)
        if off.intersection(map(_name, asset.keys)):
            # Dagster offers to make every asset that has a function, and has none for "switched off".
            return dg.AssetsDefinition(specs=[_without_function(spec) for spec in asset.specs])
        execution, compute = self.project.recipe.execution, getattr(_function(asset), "stamped", None)
        if compute and execution.shards > 1 and SHARDED_TAG in asset.tags_by_key[asset.key]:
            return sharded(asset, compute, execution)
        return asset


def definitions_for(project: Project, *more_jobs: Any, resources: Mapping[str, object] | None = None) -> dg.Definitions:
    """`resources` replace those of the same name: `project`, `tables`, `models` or `registry`."""
    declared = declare(project)
    # A project with no inputs yet shows the whole graph. Making an asset says what to add.
    return declared.definitions(*more_jobs, resources=resources, all_on=not declared.graph.defaults())


def declare(project: Project) -> Declared:
    assets: list[dg.AssetsDefinition] = []
    checks, nodes = [], {}

    def add(found: object, group: str) -> None:
        if isinstance(found, Source):
            nodes[found.name] = Node(found.name, group, source=found)
        elif isinstance(found, dg.AssetChecksDefinition):
            checks.append(found)
        elif isinstance(found, dg.AssetsDefinition) and not any(found is one for one in assets):
            if taken := [_name(key) for key in found.keys if _name(key) in nodes]:
                raise RorError(f"Two assets are named `{taken[0]}`. Give yours another name.")
            assets.append(found)
            nodes.update({_name(spec.key): _node(found, spec, group, project) for spec in found.specs})

    own = [(OWN_GROUP, found) for module in own_modules(project) for found in _definitions_in(module, project)]
    for group, found in (*_shipped(project), *own):
        add(found, group)
    for query in query_assets(project, dict(nodes)):
        add(query, "evaluation")
    return Declared(project, assets, checks, _joined(_with_writers(nodes, project)))


def _shipped(project: Project) -> list[tuple[str, object]]:
    """With their groups. An evaluation is the same graph without all that its results do not need."""
    found = [(group, one) for group, module in _subject_modules() for one in _definitions_in(module, project)]
    if not project.recipe.is_evaluation:
        return found
    named = {name: (group, one) for group, one in found for name in _names(one)}
    incidents = [name for name, (group, _) in named.items() if group == "incidents" and project.inputs.incident_videos]
    needed, pending = set(), [*_RESULTS_OF_AN_EVALUATION, *incidents]
    while pending:
        needed.add(name := pending.pop())
        pending += {_name(key) for key in getattr(named[name][1], "dependency_keys", ())} - needed

    def is_needed(one: object) -> bool:
        checked = [_name(key.asset_key) for key in one.check_keys] if isinstance(one, dg.AssetChecksDefinition) else []
        return not needed.isdisjoint([*_names(one), *checked])

    return [(group, one) for group, one in found if is_needed(one)]


def _names(found: object) -> list[str]:
    if isinstance(found, dg.AssetsDefinition):
        return [_name(key) for key in found.keys]
    return [found.name] if isinstance(found, Source) else []


def _subject_modules() -> Iterator[tuple[str, ModuleType]]:
    for subject in (one for one in pkgutil.iter_modules([str(Path(__file__).parent)]) if one.ispkg):
        package = importlib.import_module(f"{__package__}.{subject.name}")
        for module in pkgutil.iter_modules(package.__path__):
            found = importlib.import_module(f"{package.__name__}.{module.name}")
            yield getattr(found, "GROUP", subject.name), found


def _definitions_in(module: ModuleType, project: Project) -> Iterator[object]:
    """Its top-level assets and checks, and those of its `definitions(project)`, which may depend on the recipe."""
    yield from vars(module).values()
    if hasattr(module, "definitions"):
        yield from module.definitions(project)


def _node(asset: dg.AssetsDefinition, spec: dg.AssetSpec, group: str, project: Project) -> Node:
    function = _function(asset)
    return Node(
        _name(spec.key),
        group if spec.group_name in (None, _NO_GROUP) else str(spec.group_name),
        tuple(_name(dep.asset_key) for dep in spec.deps),
        digest(spec.code_version, function and code_digest(function))[:16],
        stamped=hasattr(function, "stamped"),
        state=getattr(function, "state", None),
        gpus=int(spec.tags.get(GPUS_TAG, 0)),
        off=spec.metadata.get(SWITCHED_OFF, ""),
        on_request=ON_REQUEST.items() <= spec.tags.items(),
        writes=written_file(project, spec),
    )


def _with_writers(nodes: dict[str, Node], project: Project) -> dict[str, Node]:
    """A file that an asset writes is no part of a source: what reads that source depends on the asset."""
    for name, source in [(name, node.source) for name, node in nodes.items() if node.source]:
        writers = {one.name: one.writes for one in nodes.values() if one.writes and source.holds(one.writes)}
        source = replace(source, without=tuple(writers.values()))
        nodes[name] = replace(nodes[name], source=source, version=source.version(project))
        for reader in [node for node in nodes.values() if name in node.deps and node.name not in writers]:
            nodes[reader.name] = replace(reader, deps=(*reader.deps, *writers))
    return nodes


def _joined(nodes: dict[str, Node]) -> Graph:
    """Hands down from each asset to those that follow it its version, and whether it is off or made on request."""
    for node in nodes.values():
        if unknown := [name for name in node.deps if name not in nodes]:
            raise RorError(f"The asset `{node.name}` depends on `{unknown[0]}`, which is no asset of this project.")
    try:
        order = list(TopologicalSorter({name: node.deps for name, node in nodes.items()}).static_order())
    except CycleError as error:
        raise RorError(f"Assets depend on each other in a circle: {' -> '.join(error.args[1])}.") from None
    for name in order:
        node, above = nodes[name], [nodes[dep] for dep in sorted(nodes[name].deps)]
        nodes[name] = replace(
            node,
            lineage=digest(node.version, [one.lineage for one in above])[:16],
            off=next((one.off for one in (*above, node) if one.off), ""),
            on_request=any(one.on_request for one in (*above, node)),
        )
    return Graph({name: nodes[name] for name in order})


def _observed(source: Source, group: str, project: Project) -> dg.AssetsDefinition:
    shown = {"paths": "\n".join(str(path) for path in source.paths if path) or "none"}
    spec = dg.AssetSpec(source.name, description=source.description, group_name=group, metadata=shown, kinds={"file"})

    def observe() -> dg.ObserveResult:
        return dg.ObserveResult(asset_key=source.name, data_version=dg.DataVersion(source.version(project)))

    # That this is in beta is nothing that the user can act on.
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.multi_observable_source_asset(specs=[spec], name=source.name)(observe)


def _function(asset: dg.AssetsDefinition) -> Any:
    has_op = asset.is_executable and isinstance(asset.node_def, dg.OpDefinition)
    return getattr(asset.op.compute_fn, "decorated_fn", None) if has_op else None


def _without_function(spec: dg.AssetSpec) -> dg.AssetSpec:
    description = f"**Switched off.** {spec.metadata[SWITCHED_OFF]}\n\n{spec.description}"
    return dg.AssetSpec(spec.key, deps=spec.deps, description=description, group_name=spec.group_name, tags=spec.tags)


def _name(key: dg.AssetKey) -> str:
    return key.to_user_string()
