"""Traces and adapters. Each specialist's assets come from one factory."""

from collections.abc import Iterator

from ror_assets.answering.lessons import lessons_for
from ror_assets.dataset.audit import Finding, fit_for_training
from ror_assets.dataset.items import Item, Split
from ror_assets.defs.sources import model_files, registry_state
from ror_assets.defs.step import Guarantee, Step, step
from ror_assets.defs.steps import loading
from ror_assets.defs.steps.loading import Trained
from ror_assets.defs.work import Work
from ror_assets.files import folder_digest
from ror_assets.project.layout import Project
from ror_assets.project.settings.recipe import Recipe
from ror_assets.registry.adapters import log_adapter
from ror_assets.registry.tracking import Registry
from ror_assets.traces.figures import trace_figures
from ror_assets.traces.records import Trace, TraceFigure
from ror_assets.traces.validator import faults
from ror_assets.traces.writer import write_traces
from ror_assets.training.trainer import train_adapter

_ENOUGH_ACCEPTED = 0.8


def _items_step(name: str, recipe: Recipe, splits: tuple[Split, ...]) -> Step:
    audits = loading.audits(recipe)

    @step("training", [*loading.SPLIT, *audits], name=name, settings=lambda project: project.recipe.audit.exclude)
    def items(work: Work) -> None:
        """The items that specialists learn from: with a readable video, and without the defects in `audit.exclude`."""
        offered = [item for group in loading.split_items(work, *splits).values() for item in group]
        findings = [finding for table in audits for finding in work.read(table, Finding)]
        kept = fit_for_training(offered, findings, work.recipe.audit.exclude)
        work.write(Item, kept)
        work.note({"left out by the audit": len(offered) - len(kept)})

    return items


def _traces_step(name: str, source: str) -> Step:
    def settings(project: Project) -> object:
        recipe = project.recipe
        return recipe.traces, recipe.models[recipe.traces.model], recipe.seed

    @step(
        "training",
        [source, "frames"],
        name=name,
        settings=settings,
        sources=lambda project: model_files(project, project.recipe.traces.model),
        compute="sharded model",
        guarantees=[
            Guarantee("accepted_are_valid", "Every accepted trace passes the validator."),
            Guarantee("most_are_accepted", f"At least {_ENOUGH_ACCEPTED:.0%} of the traces were accepted.", False),
        ],
    )
    def traces(work: Work) -> None:
        """Each training trace rewritten as scene, query, timestamped evidence, reason and conclusion (TAR-RE)."""
        items = {item.item_id: item for item in work.read(source, Item) if work.is_mine(item.video_id)}
        clips, settings = loading.clips(work), work.recipe.traces
        with work.model(settings.model) as writer:
            written = write_traces(writer, list(items.values()), clips, settings, work.recipe.seed)
        figures = trace_figures(items.values(), written)
        work.write(Trace, written)
        work.write(TraceFigure, figures, f"{name}_figures")
        for figure in figures:
            work.note({f"{figure.measure}, before": figure.before, f"{figure.measure}, after": figure.after})
        accepted = [trace for trace in written if trace.accepted]
        work.check(
            "accepted_are_valid",
            (
                f"{trace.item_id}: {fault}"
                for trace in accepted
                for fault in faults(
                    trace.text, items[trace.item_id], clips[trace.video_id].video.duration, settings.floors
                )
            ),
        )
        few = len(accepted) < _ENOUGH_ACCEPTED * len(written)
        work.check("most_are_accepted", [f"{len(accepted)} of {len(written)} were; see the column `faults`."] * few)

    return traces


def _adapter_step(name: str, specialist: str, recipe: Recipe, source: str, traces: str, validate: bool) -> Step:
    learns_traces = recipe.specialists[specialist].target == "trace"

    def settings(project: Project) -> object:
        chosen = project.recipe.specialists[specialist]
        return chosen, project.recipe.models[chosen.model].model_copy(update={"server": None}), project.recipe.seed

    @step(
        "training",
        [source, *([traces] if learns_traces else []), *(loading.SUBSETS if validate else ["frames"])],
        name=name,
        settings=settings,
        sources=lambda project: (
            model_files(project, project.recipe.specialists[specialist].model),
            registry_state(project),
        ),
        compute="model",
        guarantees=[Guarantee("changes_the_output", "The adapter, saved and loaded again, changes the logits.")],
    )
    def adapter(work: Work) -> None:
        """A specialist's LoRA adapter, with the loss on its targets alone, logged and registered in MLflow."""
        project, chosen, clips = work.project, work.recipe.specialists[specialist], loading.clips(work)
        written = {trace.item_id: trace for trace in work.read(traces, Trace)} if learns_traces else {}
        validation = loading.subsets(work)["validation"] if validate else []
        trained = train_adapter(
            lessons_for(chosen, work.read(source, Item), written, clips),
            lessons_for(chosen, validation, {}, clips),
            work.recipe.models[chosen.model],
            chosen.training,
            project.stores,
            project.adapters / name,
            work.recipe.seed,
        )
        registered = f"{work.recipe.promotion.name}.{name}"
        recipe = work.recipe.model_dump(mode="json")
        with Registry(project.mlflow) as registry:
            version = log_adapter(registry, registered, trained, recipe, {"dagster_run_id": work.run_id})
        path = trained.path.relative_to(project.root)
        work.write(
            Trained, [Trained(specialist, path, folder_digest(trained.path), trained.data_digest, registered, version)]
        )
        for file in (registry.mark, *trained.path.iterdir()):
            work.output(file)
        work.note({"clips": trained.clips, "targets": trained.targets, "MLflow version": version})
        work.note({"loss curve": [loss.value for loss in trained.train_loss]})
        work.note({f"validation loss at step {loss.step}": loss.value for loss in trained.validation_loss})
        work.check("changes_the_output", [] if trained.logit_change > 0 else ["Its logits equal the base model's."])

    return adapter


def steps(recipe: Recipe) -> Iterator[Step]:
    yield _items_step("training_items", recipe, ("train",))
    needs_traces = loading.needs_traces(recipe)
    if needs_traces:
        yield _traces_step("tar_re_traces", "training_items")
    for name in recipe.specialists:
        yield _adapter_step(f"{name}_adapter", name, recipe, "training_items", "tar_re_traces", validate=True)
    if recipe.refit:
        yield _items_step("refit_items", recipe, ("train", "validation", "holdout"))
        if needs_traces:
            yield _traces_step("refit_traces", "refit_items")
        for name in recipe.specialists:
            yield _adapter_step(f"{name}_refit_adapter", name, recipe, "refit_items", "refit_traces", validate=False)
