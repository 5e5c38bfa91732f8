"""Checks on the traces and the adapters."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.dataset.items import Item
from ror_assets.defs.checking import lists_problems
from ror_assets.defs.data.views import clips
from ror_assets.defs.resources import Tables
from ror_assets.defs.training.views import adapter, rounds
from ror_assets.project.layout import Project
from ror_assets.reasoning.traces.records import Trace
from ror_assets.reasoning.traces.validator import faults

_ENOUGH_ACCEPTED = 0.8


def definitions(project: Project) -> Iterator[object]:
    for one in rounds(project.recipe):
        if one.traces:
            yield from _trace_checks(project, one.traces, one.items)
        yield from map(_adapter_check, one.adapters.values())


def _trace_checks(project: Project, asset: str, source: str) -> Iterator[dg.AssetChecksDefinition]:
    @dg.asset_check(asset=asset, blocking=True)
    @lists_problems
    def accepted_are_valid(tables: Tables) -> Iterator[str]:
        """Every accepted trace passes the validator."""
        items, shown = {item.item_id: item for item in tables.read(source, Item)}, clips(tables)
        for trace in (trace for trace in tables.read(asset, Trace) if trace.accepted):
            duration = shown[trace.video_id].video.duration
            for fault in faults(trace.text, items[trace.item_id], duration, project.recipe.traces.floors):
                yield f"{trace.item_id}: {fault}"

    @dg.asset_check(asset=asset, description=f"At least {_ENOUGH_ACCEPTED:.0%} of the traces were accepted.")
    @lists_problems
    def most_are_accepted(tables: Tables) -> Iterator[str]:
        accepted = [trace.accepted for trace in tables.read(asset, Trace)]
        if sum(accepted) < _ENOUGH_ACCEPTED * len(accepted):
            yield f"{sum(accepted)} of {len(accepted)} were; see the column `faults`."

    yield from (accepted_are_valid, most_are_accepted)


def _adapter_check(asset: str) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=asset, blocking=True)
    @lists_problems
    def changes_the_output(tables: Tables) -> Iterator[str]:
        """The adapter, saved and loaded again, changes the logits."""
        if (trained := adapter(tables, asset)) and not trained.logit_change > 0:
            yield "Its logits equal the base model's."

    return changes_the_output
