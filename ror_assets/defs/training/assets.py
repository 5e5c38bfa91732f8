"""The items that specialists learn from, and their traces."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.dataset.audit import Finding, fit_for_training
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import grouped, links_of
from ror_assets.dataset.items import Item, RawItem, Split
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.defs.training.views import Round, rounds
from ror_assets.project.layout import Project
from ror_assets.reasoning.traces.figures import trace_figures
from ror_assets.reasoning.traces.records import Trace, TraceFigure
from ror_assets.reasoning.traces.writer import write_traces


def definitions(project: Project) -> Iterator[object]:
    for one in rounds(project.recipe):
        yield _all_items(project, one) if project.recipe.is_evaluation else _items(project, one)
        if one.traces:
            yield _traces(project, one, one.traces)


def _all_items(project: Project, round: Round) -> dg.AssetsDefinition:
    inputs = project.inputs

    @dg.asset(
        name=round.items,
        deps=["canonical_annotations"],
        group_name="data",
        code_version=version(project, inputs.group_pattern, inputs.find_groups),
    )
    @skip_if_fresh
    def items(tables: Tables) -> None:
        """All that an evaluation's blind baseline learns from: the questions with an answer, also past `--limit`."""
        annotated = tables.read("canonical_annotations", Item)
        if unasked := [item for item in tables.read("questions_over_limit", RawItem) if item.answer.strip()]:
            annotated += canonicalise(unasked, {})
            annotated = grouped(annotated, links_of(annotated, inputs))
        tables.write(Item, annotated)

    return items


def _items(project: Project, round: Round) -> dg.AssetsDefinition:
    recipe = project.recipe
    splits: tuple[Split, ...] = ("train", "validation", "holdout") if round.is_refit else ("train",)

    @dg.asset(
        name=round.items,
        description=f"The items of {'every split' if round.is_refit else 'the train split'} that specialists learn "
        "from: with a readable video, and without the defects in `audit.exclude`.",
        deps=["splits", "frames", *data.audits(recipe)],
        code_version=version(project, recipe.audit.exclude),
    )
    @skip_if_fresh
    def items(tables: Tables) -> dg.MaterializeResult:
        offered = [item for group in data.split_items(tables, *splits).values() for item in group]
        findings = [finding for table in data.audits(recipe) for finding in tables.read(table, Finding)]
        kept = fit_for_training(offered, findings, recipe.audit.exclude)
        tables.write(Item, kept)
        return dg.MaterializeResult(metadata={"left out by the audit": len(offered) - len(kept)})

    return items


def _traces(project: Project, round: Round, name: str) -> dg.AssetsDefinition:
    recipe, settings = project.recipe, project.recipe.traces
    uses_facts = settings.needs_checker or settings.sees != "frames"

    @dg.asset(
        name=name,
        description=f"The reasoning of each of `{round.items}`, rewritten as scene, query, timestamped evidence, "
        "reason and conclusion (TAR-RE).",
        deps=[round.items, *data.facts_if(uses_facts)],
        code_version=version(
            project, settings, recipe.models[settings.model], recipe.seed, uses_facts and recipe.facts
        ),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def traces(tables: Tables, models: Models) -> dg.MaterializeResult:
        items = tables.read_mine(round.items, Item)
        clips, facts = data.seen(tables, settings.sees), data.facts(tables) if uses_facts else ()
        with models.open(settings.model) as writer:
            written = write_traces(writer, items, clips, settings, recipe.seed, facts, models.checker())
        figures = trace_figures(items, written)
        tables.write(Trace, written)
        tables.write(TraceFigure, figures, f"{name}_figures")
        shown = {f"{one.measure}, {when}": getattr(one, when) for one in figures for when in ("before", "after")}
        return dg.MaterializeResult(metadata=shown)

    return traces
