"""The registered system, the champion and their scores over time."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from ror_assets.dataset.splits import Assignment
from ror_assets.defs.answering import views as answering
from ror_assets.defs.answering.fitting import of_the_system
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import ON_REQUEST, on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.stamps import read_stamp
from ror_assets.defs.metadata import PREVIEW
from ror_assets.defs.operations.observing import DECISION_FILE, registration_state, shown_of
from ror_assets.defs.resources import Mlflow, Models, Tables
from ror_assets.defs.training.views import Trained
from ror_assets.errors import RorError
from ror_assets.files import write_json
from ror_assets.progress import notice
from ror_assets.project.layout import Project
from ror_assets.reasoning.pages.significance import JUDGED
from ror_assets.reasoning.records import Calibration, Route
from ror_assets.reasoning.specialists.roster import roster
from ror_assets.reasoning.system import system_of
from ror_assets.registry.contest import Bench, challenge
from ror_assets.registry.history import DatedScore, latest_scores, rescore
from ror_assets.registry.systems import Registered, register_system
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import summarise
from ror_assets.tables import read_records, write_records


def _never_fresh(project: Project) -> object:
    """For assets that depend on the date, or on a champion that anyone may move."""
    return datetime.now(UTC)


def definitions(project: Project) -> Iterator[object]:
    recipe, windows = project.recipe, answering.window_sources(project.recipe)
    roles = (
        recipe.models[recipe.judge.model],
        [dict(one.specialist) for one in roster(project) if one.role == "contender"],
    )
    method = roles, recipe.frames, recipe.answering, recipe.judge, recipe.grounding, recipe.promotion, recipe.seed

    @dg.asset(
        deps=["scores"],
        code_version=version(project, method, recipe.answers_from_facts and (recipe.facts, recipe.perception)),
        kinds={"mlflow"},
    )
    @skip_if_fresh(state=registration_state)
    def registered_system(context: dg.AssetExecutionContext, tables: Tables, registry: Mlflow) -> dg.MaterializeResult:
        """The adapters, the recipe, the routing table and the judge's calibration, as one version in MLflow."""
        trained = {name: row for name in recipe.contenders for row in tables.read(f"{name}_adapter", Trained)}
        if len(trained) < len(recipe.contenders):
            notice("A specialist was not trained, so there is no system to register.")
            tables.write(Registered, [])
            return dg.MaterializeResult()
        (calibration,), routes = tables.read("judge_calibration", Calibration), tables.read("routes", Route)
        system = system_of(recipe, of_the_system(tables), routes, calibration, answering.edit_trials(tables))
        seen = {
            one.video_id: one.digest
            for one in tables.read("splits", Assignment)
            if one.split in ("train", "validation")
        }
        tags = {"dagster_run_id": context.run.run_id, "recipe": project.recipe_name}
        tags |= {f"{name}_data_digest": row.data_digest for name, row in trained.items()}
        tags |= {f"{name}_adapter": f"{row.mlflow_model}/{row.mlflow_version}" for name, row in trained.items()}
        metrics = summarise(_scores_of(tables, JUDGED))
        for baseline in ("base", "blind"):
            metrics |= {f"{baseline}/{key}": value for key, value in summarise(_scores_of(tables, baseline)).items()}
        with registry.open() as opened:
            registered = register_system(opened, project, system, seen, metrics, tags)
        tables.write(Registered, [registered])
        return dg.MaterializeResult(metadata={"MLflow model": registered.name, "MLflow version": registered.version})

    @dg.asset(
        deps=["registered_system"],
        code_version=version(project, recipe.scoring, recipe.seed),
        **on_gpu(tags=ON_REQUEST),
    )
    @skip_if_fresh(state=_never_fresh)
    def champion(
        context: dg.AssetExecutionContext, tables: Tables, models: Models, registry: Mlflow
    ) -> dg.MaterializeResult:
        """Moves MLflow's `champion` alias to the registered system, if it is better on videos that it has not seen.

        It withholds one that a person took away, or that loses to the blind baseline: only `ror promote` promotes it.
        """
        if (base := read_stamp(project, "base_candidates")) and base.metadata.get("failed requests"):
            raise RorError("Some requests to the untuned base failed, which would flatter its challenger. Run again.")
        if not (registered := tables.read("registered_system", Registered)):
            raise RorError("A specialist was not trained, so there is nothing to promote. Put the videos in place.")
        with registry.open() as opened:
            baselines = _scores_of(tables, "base"), _scores_of(tables, "blind")
            decision = challenge(opened, registered[0], _bench(tables, models), *baselines)
        write_json(tables.output(project.out / DECISION_FILE), decision)
        if decision.warning:
            context.log.warning(decision.warning)
        return dg.MaterializeResult(metadata=shown_of(decision))

    @dg.asset(deps=["subsets", *windows], **on_gpu(tags=ON_REQUEST))
    @skip_if_fresh(state=_never_fresh)
    def score_history(tables: Tables, models: Models, registry: Mlflow) -> dg.MaterializeResult:
        """The champion and recent versions scored on today's holdout: one row for each version and date."""
        remedy = "Restore it, or delete it and tables/score_history.parquet to start the history afresh."
        kept = next(filter(Path.exists, (project.score_history, project.table("score_history"))), None)
        earlier = read_records(kept, DatedScore, remedy) if kept else []
        with registry.open() as opened:
            history = rescore(opened, _bench(tables, models), earlier, datetime.now(UTC).date())
        write_records(project.score_history, DatedScore, history)
        tables.write(DatedScore, history)
        # The Plots tab draws each number of the metadata over time.
        return dg.MaterializeResult(metadata={**latest_scores(history), PREVIEW: "last rows"})

    yield from (registered_system, champion, score_history)


def _scores_of(tables: Tables, system: str) -> list[ItemScore]:
    return [score for score in tables.read("scores", ItemScore) if score.system == system]


def _bench(tables: Tables, models: Models) -> Bench:
    holdout, windows = data.subsets(tables)["holdout"], answering.own_windows(tables)
    return Bench(tables.project, holdout, data.clips(tables), models.scorer(), windows, models.open, models)
