"""The training items, their traces, and an adapter for each specialist."""

import base64
from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from ror_assets.dataset.audit import Finding, fit_for_training
from ror_assets.dataset.items import Item, Split
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Mlflow, Models, Tables, registry_state
from ror_assets.defs.training.views import Round, Trained, rounds
from ror_assets.files import folder_digest
from ror_assets.progress import notice
from ror_assets.project.layout import Project
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.specialists.observer.casebook import Casebook, write_casebook
from ror_assets.reasoning.traces.figures import trace_figures
from ror_assets.reasoning.traces.records import Trace, TraceFigure
from ror_assets.reasoning.traces.writer import write_traces
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS, Adapter
from ror_assets.reasoning.training.importing import import_adapter
from ror_assets.reasoning.training.trainer import train_adapter


def definitions(project: Project) -> Iterator[object]:
    for one in rounds(project.recipe):
        yield _items(project, one)
        if one.traces:
            yield _traces(project, one, one.traces)
        if one.casebook:
            yield _casebook(one, one.casebook)
        for name, specialist in project.recipe.specialists.items():
            yield _imported(project, one, name) if specialist.adapter else _adapter(project, one, name)
    for name, specialist in project.recipe.specialists.items():
        if specialist.adapter:
            files = [_source(project, name) / file for file in (CONFIG, WEIGHTS)]
            yield Source(f"{name}_adapter_files", f"Your adapter: `specialists.{name}.adapter` in ror.yaml.", files)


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


def _casebook(round: Round, name: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=name,
        description=f"All that the observer learns: the answers to the questions that recur in `{round.items}`, with "
        "their videos' facts.",
        deps=[round.items, "video_facts"],
    )
    @skip_if_fresh
    def casebook(tables: Tables) -> dg.MaterializeResult:
        written = write_casebook(tables.read(round.items, Item), data.facts(tables), data.durations(tables))
        tables.write(Casebook, [written])
        return dg.MaterializeResult(metadata={"cases": len(written.cases)})

    return casebook


def _adapter(project: Project, round: Round, specialist: str) -> dg.AssetsDefinition:
    recipe, name, chosen = project.recipe, round.adapters[specialist], project.recipe.specialists[specialist]
    model, traces = recipe.models[chosen.model], round.traces if chosen.target == "trace" else None

    @dg.asset(
        name=name,
        description=f"The LoRA adapter of `{specialist}`, trained to give the {chosen.target}s of `{round.items}`, "
        "and registered in MLflow.",
        deps=[traces or round.items, *([] if round.is_refit else ["subsets"]), *data.facts_if(chosen.sees != "frames")],
        code_version=version(
            project,
            chosen,
            model.model_copy(update={"server": None}),
            recipe.seed,
            train_adapter,
            data.sight(recipe, chosen.sees),
        ),
        **on_gpu(gpus=chosen.training.processes),
    )
    @skip_if_fresh(state=registry_state)
    def adapter(
        context: dg.AssetExecutionContext, tables: Tables, models: Models, registry: Mlflow
    ) -> dg.MaterializeResult:
        clips, items = data.seen(tables, chosen.sees), tables.read(round.items, Item)
        if not items and project.inputs.missing_videos == "skip" and tables.arrow("unreadable_videos"):
            notice(f"No training video can be read, so {specialist} is not trained, and answers with its base model.")
            tables.write(Trained, [])
            return dg.MaterializeResult()
        written = {trace.item_id: trace for trace in tables.read(traces, Trace)} if traces else {}
        validation = lessons_for(chosen, [] if round.is_refit else data.subsets(tables)["validation"], {}, clips)
        lessons = lessons_for(chosen, items, written, clips)
        trained = models.train(lessons, validation, model, chosen.training, project.adapters / name)
        number = _register(context, tables, registry, specialist, trained)
        return dg.MaterializeResult(metadata={"MLflow version": number, **_figures(trained)})

    return adapter


def _imported(project: Project, round: Round, specialist: str) -> dg.AssetsDefinition:
    name, model = round.adapters[specialist], project.recipe.models[project.recipe.specialists[specialist].model]

    @dg.asset(
        name=name,
        description=f"Your own adapter for `{specialist}`, seen to fit its model and act, and registered in MLflow.",
        deps=[f"{specialist}_adapter_files"],
        code_version=version(project, model.model_copy(update={"server": None})),
        **on_gpu(),
    )
    @skip_if_fresh(state=registry_state)
    def adapter(context: dg.AssetExecutionContext, tables: Tables, registry: Mlflow) -> dg.MaterializeResult:
        imported = import_adapter(_source(project, specialist), model, project.stores, project.adapters / name)
        notice(f"{specialist} was trained elsewhere. If it saw this project's holdout videos, its scores are too high.")
        number = _register(context, tables, registry, specialist, imported)
        return dg.MaterializeResult(metadata={"MLflow version": number, "logit change": imported.logit_change})

    return adapter


def _source(project: Project, specialist: str) -> Path:
    return project.root / Path(project.recipe.specialists[specialist].adapter or "").expanduser()


def _register(
    context: dg.AssetExecutionContext, tables: Tables, registry: Mlflow, specialist: str, adapter: Adapter
) -> int:
    """Log the adapter in MLflow and write the asset's row. Returns its version there."""
    project = tables.project
    name = f"{project.recipe.promotion.name}.{adapter.path.parent.name}"
    number = registry.log_adapter(name, adapter, context.run.run_id)
    path = tables.output(adapter.path).relative_to(project.root)
    tables.write(Trained, [Trained(specialist, path, folder_digest(adapter.path), adapter.data_digest, name, number)])
    return number


def _figures(trained: Adapter) -> dict:
    from ror_assets.reasoning.pages.plots import loss_curve_png

    curve = base64.b64encode(loss_curve_png([loss.value for loss in trained.train_loss])).decode()
    return {
        "clips": trained.clips,
        "targets": trained.targets,
        "loss curve": dg.MetadataValue.md(f"![Loss](data:image/png;base64,{curve})"),
        **{f"validation loss at step {loss.step}": loss.value for loss in trained.validation_loss},
    }
