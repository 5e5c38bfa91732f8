"""Every system's candidate for the validation, holdout and submission questions."""

from collections.abc import Iterator
from dataclasses import dataclass

from ror_assets.answering import blind, outside
from ror_assets.answering.candidates import answer_items
from ror_assets.answering.records import Candidate
from ror_assets.dataset.items import Item
from ror_assets.defs.sources import listing, model_files, scorer_files
from ror_assets.defs.step import Step, step
from ror_assets.defs.steps import loading
from ror_assets.defs.work import Work
from ror_assets.project.layout import Project
from ror_assets.project.settings.recipe import Recipe


@dataclass(frozen=True)
class Member:
    name: str
    target: str


def _answering_settings(project: Project, model: str) -> object:
    recipe = project.recipe
    # BERTScore picks among samples, and plays no part otherwise.
    scoring = recipe.answering.samples > 1 and loading.similarity_settings(project)
    return recipe.answering, recipe.models[model], recipe.seed, scoring


def _answering_files(project: Project, model: str) -> object:
    return model_files(project, model), project.recipe.answering.samples > 1 and scorer_files(project)


def _base_model(project: Project) -> str:
    return next(iter(project.recipe.specialists.values())).model


@step("answering", settings=lambda project: {name: one.target for name, one in project.recipe.contenders.items()})
def specialists(work: Work) -> None:
    """The specialists that contend, for queries to join on."""
    work.write(Member, [Member(name, specialist.target) for name, specialist in work.recipe.contenders.items()])


def _specialist_step(name: str, recipe: Recipe) -> Step:
    tuned = f"{name}_adapter"
    adapters = {"validation": tuned, "holdout": tuned, "submission": f"{name}_refit_adapter" if recipe.refit else tuned}

    @step(
        "answering",
        [*adapters.values(), *loading.SUBSETS],
        name=f"{name}_candidates",
        settings=lambda project: _answering_settings(project, project.recipe.specialists[name].model),
        sources=lambda project: _answering_files(project, project.recipe.specialists[name].model),
        compute="sharded model",
    )
    def candidates(work: Work) -> None:
        """A specialist's answers, fit to submit: no trace, no tag and no canonical time."""
        recipe, specialist, subsets = work.recipe, work.recipe.specialists[name], loading.subsets(work)
        clips, similarity = loading.clips(work) if specialist.sees_video else {}, loading.similarity(work)
        rows = []
        for asset in dict.fromkeys(adapters.values()):
            its = {subset: items for subset, items in subsets.items() if adapters[subset] == asset}
            with work.model(specialist.model, loading.adapter(work, asset).path) as model:
                rows += answer_items(
                    name, specialist.target, model, its, clips, recipe.answering, similarity, recipe.seed
                )
        _write(work, rows)

    return candidates


@step(
    "answering",
    loading.SUBSETS,
    settings=lambda project: _answering_settings(project, _base_model(project)),
    sources=lambda project: _answering_files(project, _base_model(project)),
    compute="sharded model",
)
def base_candidates(work: Work) -> None:
    """The answers of the first specialist's model with no adapter: what tuning has to beat."""
    recipe, subsets, clips = work.recipe, loading.subsets(work), loading.clips(work)
    with work.model(_base_model(work.project)) as model:
        rows = answer_items(
            "base", "base", model, subsets, clips, recipe.answering, loading.similarity(work), recipe.seed
        )
    _write(work, rows)


@step("answering", ["training_items", "subsets"])
def blind_candidates(work: Work) -> None:
    """The most typical training answer to each question, with no video: what recited style alone scores."""
    _write(work, blind.blind_candidates(work.read("training_items", Item), loading.subsets(work)))


@step(
    "answering",
    loading.SUBSETS,
    settings=lambda project: project.recipe.judge.outside,
    sources=lambda project: listing(
        project, *(project.root / one.path for one in project.recipe.judge.outside.values())
    ),
)
def outside_candidates(work: Work) -> None:
    """Submissions made elsewhere that join as candidates."""
    subsets, clips = loading.subsets(work), loading.clips(work)
    paths = {name: work.project.root / joined.path for name, joined in work.recipe.judge.outside.items()}
    _write(
        work, [row for name, path in paths.items() for row in outside.outside_candidates(name, path, subsets, clips)]
    )


def _write(work: Work, rows: list[Candidate]) -> None:
    work.write(Candidate, rows)
    work.note({"blank": sum(not row.answer for row in rows), "cut off": sum(row.finish == "length" for row in rows)})


def steps(recipe: Recipe) -> Iterator[Step]:
    yield from (specialists, base_candidates, blind_candidates)
    yield from (_specialist_step(name, recipe) for name in recipe.specialists)
    if recipe.judge.outside:
        yield outside_candidates
