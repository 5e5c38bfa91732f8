"""The annotations and the test questions, audited, repaired and split."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.dataset import audit
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import grouped, say_if_unmatched
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.splits import Assignment
from ror_assets.defs.data import splitting, views
from ror_assets.defs.declaring import on_gpu, only_if, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.reasoning.traces.support import contradicted_by_facts, contradicted_by_video
from ror_assets.tables import write_records


@dg.asset(deps=["videos"])
@skip_if_fresh
def annotation_audit(tables: Tables) -> dg.MaterializeResult:
    """Invisible sources, timestamp faults, unanchored traces and contradictions, each with the offending words."""
    findings = audit.audit(tables.read("raw_annotations", RawItem), views.durations(tables))
    tables.write(audit.Finding, findings)
    return dg.MaterializeResult(metadata=audit.defect_counts(findings))


@dg.asset(deps=["videos"])
@skip_if_fresh
def canonical_questions(tables: Tables) -> None:
    """The test questions, parsed and settled as the annotations are."""
    tables.write(Item, canonicalise(tables.read("test_questions", RawItem), views.durations(tables)))


def definitions(project: Project) -> Iterator[object]:
    recipe, inputs = project.recipe, project.inputs
    grouping = inputs.group_pattern, inputs.find_groups

    @dg.asset(deps=["videos"], code_version=version(project, grouping))
    @skip_if_fresh
    def canonical_annotations(tables: Tables) -> None:
        """The annotations with their questions parsed, their groups found, and every time as `<X.Y seconds>`."""
        items = canonicalise(tables.read("raw_annotations", RawItem), views.durations(tables))
        say_if_unmatched(items, inputs)
        tables.write(Item, grouped(items, splitting.links(tables), splitting.digests(tables)))

    @dg.asset(
        deps=["canonical_annotations"],
        code_version=version(project, recipe.splits, recipe.seed, grouping),
    )
    @skip_if_fresh
    def splits(tables: Tables) -> None:
        """Train, validation and holdout by whole sources and groups. A video, once placed, never moves."""
        assignments = splitting.next_ledger(tables)
        write_records(tables.output(project.ledger), Assignment, assignments)
        tables.write(Assignment, [entry for entry in assignments if entry.reason != "removed"])

    @dg.asset(
        deps=["splits", "frames", *views.facts_if(recipe.audit.sees != "frames")],
        code_version=version(project, recipe.models[recipe.audit.model], views.sight(recipe, recipe.audit.sees)),
        metadata=only_if(recipe.audit.ask_model, f"Set `audit.ask_model` in {CONFIG_FILE}."),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def video_contradictions(tables: Tables, models: Models) -> None:
        """Training items whose gold answer a model, watching the video, is sure is wrong."""
        items = views.split_items(tables, "train")["train"]
        with models.open(recipe.audit.model) as model:
            findings = contradicted_by_video(model, items, views.seen(tables, recipe.audit.sees))
        tables.write(audit.Finding, audit.located(findings, tables.read("raw_annotations", RawItem)))

    @dg.asset(deps=["canonical_annotations", "video_facts"], code_version=version(project, recipe.facts), **on_gpu())
    @skip_if_fresh
    def fact_contradictions(tables: Tables, models: Models) -> None:
        """Gold answers that a sure fact contradicts, each beside that fact. Either may be the one that is wrong."""
        items = tables.read("canonical_annotations", Item)
        findings = contradicted_by_facts(items, views.facts(tables), models.checker())
        tables.write(audit.Finding, audit.located(findings, tables.read("raw_annotations", RawItem)))

    yield from (canonical_annotations, splits, video_contradictions)
    if recipe.audit.against_facts:
        yield fact_contradictions
