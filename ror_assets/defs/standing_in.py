"""An evaluation's graph: the assets of defs/untuned/, and those of the usual graph that they need."""

from collections.abc import Sequence

import dagster as dg

from ror_assets.defs.lineage.sources import Source
from ror_assets.project.layout import Project

Found = tuple[str, object]
"""A group, and an asset, a check, a source or anything else that a module holds."""


def evaluation_graph(usual: Sequence[Found], untuned: Sequence[Found], project: Project) -> list[Found]:
    named = {name: found for found in (*usual, *untuned) for name in _names(found[1])}
    pending = ["task_scores", *(name for _, one in untuned for name in _names(one))]
    if project.inputs.incident_videos:
        pending += [name for name, (group, _) in named.items() if group == "incidents"]
    kept: dict[str, Found] = {}
    while pending:
        if (name := pending.pop()) not in kept:
            kept[name] = named[name]
            if isinstance(asset := named[name][1], dg.AssetsDefinition):
                pending += [key.to_user_string() for key in asset.dependency_keys]
    checks = [
        (group, one)
        for group, one in usual
        if isinstance(one, dg.AssetChecksDefinition)
        and all(key.asset_key.to_user_string() in kept for key in one.check_keys)
    ]
    return [*kept.values(), *checks]


def _names(found: object) -> list[str]:
    if isinstance(found, Source):
        return [found.name]
    return [key.to_user_string() for key in found.keys] if isinstance(found, dg.AssetsDefinition) else []
