"""Views of the candidates and verdicts, and the answering stages on the project's tables."""

from collections.abc import Iterable
from functools import partial

from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Subset
from ror_assets.defs.answering.fitting import fitted, kit_of
from ror_assets.defs.data import views as data
from ror_assets.defs.resources import Models, Tables
from ror_assets.defs.training.views import rounds
from ror_assets.project.settings.answering import COMBINED
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.judge.windows import Window, read_windows
from ror_assets.reasoning.records import Candidate, EditTrial, Subsets, Verdict
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.reasoning.specialists.models import Untuned
from ror_assets.reasoning.specialists.roster import Member, roster
from ror_assets.reasoning.stages import Stages
from ror_assets.reasoning.story.telling import Story
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.similarity import Similarity
from ror_assets.scoring.tar import score_answers


def stages(tables: Tables, models: Models) -> Stages:
    return Stages(tables.project.recipe, kit_of(tables, models))


def contenders(recipe: Recipe) -> list[str]:
    """The assets whose candidates can be submitted."""
    return [f"{name}_candidates" for name in (*recipe.contender_names, *(["outside"] if recipe.judge.outside else []))]


def heard(recipe: Recipe) -> list[str]:
    """The assets whose candidates reach the judge."""
    return [*contenders(recipe), *([f"{BLIND}_candidates"] if recipe.judge.policy == COMBINED else [])]


def story(tables: Tables, models: Models) -> Story:
    """A model that is asked again answers the test questions as it first did, with its refitted adapter."""
    judge, trainings = stages(tables, models), rounds(tables.project.recipe)

    def answer(member: Member, subsets: Subsets) -> list[Candidate]:
        return [
            row
            for subset, items in subsets.items()
            for row in fitted(tables, member, trainings[-1 if subset == "submission" else 0]).answer(
                {subset: items}, judge.kit
            )
        ]

    members = [one for one in roster(tables.project) if one.role == "contender" and isinstance(one.specialist, Untuned)]
    offered = candidates(tables, heard(tables.project.recipe))
    return judge.story(data.subsets(tables), offered, {one.name: partial(answer, one) for one in members})


def all_candidates(recipe: Recipe) -> list[str]:
    baselines = (f"{name}_candidates" for name in (*recipe.specialists, "base", "blind"))
    return list(dict.fromkeys([*contenders(recipe), *baselines]))


def candidates(tables: Tables, assets: Iterable[str]) -> list[Candidate]:
    return [row for asset in assets for row in tables.read_mine(asset, Candidate)]


def own_windows(tables: Tables) -> dict[str, Window] | None:
    """The user's event windows, if the recipe uses any."""
    settings = tables.project.recipe.grounding
    if not (settings.event_windows and settings.windows_file):
        return None
    return read_windows(tables.project.root / settings.windows_file, data.clips(tables))


def edit_trials(tables: Tables) -> list[EditTrial]:
    return tables.read("edit_trials", EditTrial) if tables.project.recipe.grounding.validate_edits else []


def window_sources(recipe: Recipe) -> list[str]:
    return ["window_file"] if recipe.grounding.event_windows and recipe.grounding.windows_file else []


def score_systems(
    tables: Tables, scorer: Similarity, subset: Subset, offers: Iterable[tuple[str, Candidate | Verdict]]
) -> list[ItemScore]:
    """Each system on the items of the subset that it answered."""
    answers: dict[str, dict[str, str]] = {}
    for system, offer in offers:
        if offer.subset == subset:
            answers.setdefault(system, {})[offer.item_id] = offer.answer
    items, board = data.subsets(tables)[subset], board_of(tables.project)
    return [
        score
        for system, given in answers.items()
        for score in score_answers(
            system, subset, [item for item in items if item.item_id in given], given, scorer, board
        )
    ]
