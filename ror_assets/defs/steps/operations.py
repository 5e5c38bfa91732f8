"""The system in MLflow: its registration, its promotion and its scores over time."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ror_assets.answering.records import Calibration, Route
from ror_assets.answering.system import Specialist, System
from ror_assets.dataset.splits import Assignment
from ror_assets.defs.sources import registry_state
from ror_assets.defs.step import Step, step
from ror_assets.defs.steps import loading
from ror_assets.defs.steps.judging import own_windows, windows_file
from ror_assets.defs.steps.loading import Trained
from ror_assets.defs.work import Work
from ror_assets.errors import RorError
from ror_assets.files import write_json
from ror_assets.project.layout import Project
from ror_assets.project.settings.recipe import Recipe
from ror_assets.registry.contest import Bench, challenge
from ror_assets.registry.history import DatedScore, rescore
from ror_assets.registry.systems import Registered, register_system
from ror_assets.registry.tracking import Registry
from ror_assets.reports.significance import JUDGED
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import summarise
from ror_assets.tables import read_records

DECISION_FILE = "promotion.json"


def _never(project: Project) -> bool:
    return False


def _system_settings(project: Project) -> object:
    recipe = project.recipe
    roles = {
        key: recipe.models[key] for key in (recipe.judge.model, *(one.model for one in recipe.contenders.values()))
    }
    return roles, recipe.frames, recipe.answering, recipe.judge, recipe.grounding, recipe.promotion, recipe.seed


def _system_step(recipe: Recipe) -> Step:
    adapters = {name: f"{name}_adapter" for name in recipe.contenders}

    @step(
        "operations",
        [*adapters.values(), "routes", "judge_calibration", "splits", "scores"],
        settings=_system_settings,
        sources=registry_state,
    )
    def registered_system(work: Work) -> None:
        """The adapters, the recipe, the routing table and the judge's calibration, as one version in MLflow."""
        project, recipe = work.project, work.recipe
        trained = {name: work.read(asset, Trained)[0] for name, asset in adapters.items()}
        system = System(
            frames=recipe.frames,
            specialists=tuple(
                Specialist(
                    name=name,
                    model=recipe.models[one.model],
                    target=one.target,
                    adapter=trained[name].path,
                    sees_video=one.sees_video,
                )
                for name, one in recipe.contenders.items()
            ),
            judge_model=recipe.models[recipe.judge.model],
            judge=recipe.judge,
            routes=tuple(work.read("routes", Route)),
            calibration=work.read("judge_calibration", Calibration)[0],
            answering=recipe.answering,
            grounding=recipe.grounding,
            scoring=recipe.scoring,
            seed=recipe.seed,
        )
        seen = {
            one.video_id: one.digest for one in work.read("splits", Assignment) if one.split in ("train", "validation")
        }
        tags = {"dagster_run_id": work.run_id, "recipe": project.recipe_name}
        tags |= {f"{name}_data_digest": row.data_digest for name, row in trained.items()}
        tags |= {f"{name}_adapter": f"{row.mlflow_model}/{row.mlflow_version}" for name, row in trained.items()}
        metrics = summarise(score for score in work.read("scores", ItemScore) if score.system == JUDGED)
        with Registry(project.mlflow) as registry:
            registered = register_system(registry, project, system, seen, metrics, tags)
        work.output(registry.mark)
        work.write(Registered, [registered])
        work.note({"MLflow model": registered.name, "MLflow version": registered.version})

    return registered_system


def _bench(work: Work) -> Bench:
    holdout = loading.subsets(work)["holdout"]
    return Bench(work.project, holdout, loading.clips(work), loading.similarity(work), own_windows(work))


@step(
    "operations",
    ["registered_system", "scores", "base_candidates", *loading.SUBSETS],
    settings=lambda project: (project.recipe.scoring, project.recipe.seed),
    sources=lambda project: (registry_state(project), windows_file(project)),
    compute="model",
    by_default=_never,
)
def champion(work: Work) -> None:
    """Moves MLflow's `champion` alias to the registered system, if it is significantly better on unseen videos."""
    if not work.upstream["base_candidates"].complete:
        raise RorError("Some requests to the untuned base failed, which would flatter its challenger. Run again.")
    (registered,) = work.read("registered_system", Registered)
    base = [score for score in work.read("scores", ItemScore) if score.system == "base"]
    with Registry(work.project.mlflow) as registry:
        decision = challenge(registry, registered, _bench(work), base)
    write_json(work.output(work.project.out / DECISION_FILE), decision)
    work.note({"outcome": decision.outcome, "reason": decision.reason, "holdout uses": decision.holdout_uses})


@step("operations", loading.SUBSETS, sources=lambda project: datetime.now(UTC), compute="model", by_default=_never)
def score_history(work: Work) -> None:
    """The champion and recent versions scored on today's holdout: one row for each version and date."""
    path = work.project.table("score_history")
    earlier = read_records(path, DatedScore) if path.exists() else []
    with Registry(work.project.mlflow) as registry:
        work.write(DatedScore, rescore(registry, _bench(work), earlier, datetime.now(UTC).date()))


def steps(recipe: Recipe) -> Iterator[Step]:
    yield from (_system_step(recipe), champion, score_history)
