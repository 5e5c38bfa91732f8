"""The assets of every specialist, whatever its kind: what it learns, and its candidates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import dagster as dg

from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Item
from ror_assets.defs.answering.fitting import ProjectAdapters, fit_asset, fitted, kit_of, write_learnt
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, only_with, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.code import code_digest
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Mlflow, Models, Tables, registry_state
from ror_assets.defs.training.views import Round, adapter, rounds
from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.models import Brought
from ror_assets.reasoning.specialists.outside import Outside
from ror_assets.reasoning.specialists.protocol import Kit, Specialist, Training
from ror_assets.reasoning.specialists.roster import Member, compared, roster
from ror_assets.reasoning.specialists.variants import Steps
from ror_assets.reasoning.story.telling import Story, one_story
from ror_assets.reasoning.traces.records import Trace
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.vlm.costs import Cost, Meter


@dataclass(frozen=True)
class Contender:
    name: str
    target: str


def definitions(project: Project) -> Iterator[object]:
    members = roster(project)
    listed = [
        Contender(one.name, getattr(one.specialist, "target", "answer")) for one in members if one.role == "contender"
    ]

    @dg.asset(
        group_name="evaluation", code_version=version(project, listed), metadata=only_with(project, "annotations")
    )
    @skip_if_fresh
    def specialists(tables: Tables) -> None:
        """The specialists that contend, for queries to join on."""
        tables.write(Contender, listed)

    yield specialists
    for label, group in groupby(members, key=lambda one: one.label):
        own = list(group)
        first = own[0]
        sources = [] if first.borrows else list(_sources(project, label, [one.specialist for one in own]))
        files, fits = [source.name for source in sources], first.specialist.has_fit and not first.borrows
        yield from sources
        yield from (_fit(project, first, one, files) for one in rounds(project.recipe) if fits)
        yield _candidates(project, own, [] if fits else files, is_metered=first in compared(members))


def _sources(project: Project, label: str, specialists: Sequence[Specialist]) -> Iterator[Source]:
    """The user's files that these specialists read."""
    if isinstance(first := specialists[0], Brought):
        files = [project.root / first.source / file for file in (CONFIG, WEIGHTS)]
        yield Source(f"{label}_adapter_files", "Your adapter: a specialist's `adapter` in ror.yaml.", files)
    if paths := [one.path for one in specialists if isinstance(one, Outside)]:
        yield Source(f"{label}_files", "Submissions made elsewhere: `judge.outside` in ror.yaml.", paths)


def _version(project: Project, specialist: Specialist, *settings: object) -> str:
    recipe, needs = project.recipe, specialist.needs
    return version(project, code_digest(type(specialist)), recipe.seed, "facts" in needs and recipe.facts, *settings)


def _fit(project: Project, member: Member, round: Round, files: list[str]) -> dg.AssetsDefinition:
    specialist, name = member.specialist, fit_asset(member, round)
    is_adapter, learns_here = specialist.learns == "adapter", "items" in specialist.needs
    traces = round.traces if "traces" in specialist.needs else None
    has_validation = learns_here and not round.is_refit
    taught = [traces or round.items, "frames", *data.facts_if("facts" in specialist.needs)] if learns_here else []
    training = getattr(specialist, "training", None)
    first = fit_asset(member, rounds(project.recipe)[0]) if training and round.is_refit else ""

    @dg.asset(
        name=name,
        description=f"What `{member.name}` {f'learns from `{round.items}`' if learns_here else 'answers with'}. "
        + specialist.about,
        deps=[*files, *taught, *["subsets"] * has_validation, *filter(None, [first])],
        group_name="answering" if project.recipe.is_evaluation else "training",
        code_version=_version(project, specialist, specialist.fit_settings, is_adapter and train_adapter),
        **(on_gpu(gpus=training.processes if training else 1) if "models" in specialist.needs else {}),
    )
    @skip_if_fresh(state=registry_state if is_adapter else None)
    def fit(
        context: dg.AssetExecutionContext, tables: Tables, models: Models, registry: Mlflow
    ) -> dg.MaterializeResult:
        adapters = ProjectAdapters(tables, models, name, member.name, adapter(tables, first) if first else None)
        material = Training(
            tables.read(round.items, Item) if learns_here else [],
            data.subsets(tables)["validation"] if has_validation else [],
            {trace.item_id: trace for trace in tables.read(traces, Trace)} if traces else {},
            adapters,
        )
        learnt = specialist.fit(material, kit_of(tables, models, has_clips=learns_here))
        return write_learnt(tables, specialist, learnt, adapters.made, registry, context.run.run_id)

    return fit


def _candidates(project: Project, members: Sequence[Member], files: list[str], is_metered: bool) -> dg.AssetsDefinition:
    first, needs = members[0], members[0].specialist.needs
    tuned, last = (rounds(project.recipe)[place * first.specialist.has_fit] for place in (0, -1))
    # A variant is never judged, so nothing is fitted on its validation answers.
    round_of = ({} if first.role == "variant" else {"validation": tuned}) | {"holdout": tuned, "submission": last}
    board = first.steps.structure and board_of(project)
    fits = [fit_asset(first, one) for one in (tuned, last) if first.specialist.has_fit]
    settings = [dict(one.specialist) | {"training": None, "steps": one.steps} for one in members]

    @dg.asset(
        name=first.table,
        description=f"The answers of `{first.label}`, fit to submit. {first.specialist.about}",
        deps=sorted({"subsets", *files, *fits, *data.facts_if("facts" in needs)}),
        code_version=_version(
            project, first.specialist, settings, board, is_metered, "scorer" in needs and project.recipe.scoring
        ),
        **(on_gpu(sharded=True) if "models" in needs else {}),
    )
    @skip_if_fresh
    def candidates(tables: Tables, models: Models) -> dg.MaterializeResult:
        costs: dict[str, Cost] = {}

        @contextmanager
        def metered(model: ModelSettings, adapter: Path | None) -> Iterator[Meter]:
            with models.open(model, adapter) as opened:
                yield Meter(opened, project.stores.root / "costs", costs)

        kit, subsets, rows = kit_of(tables, models), data.subsets(tables), []
        kit = replace(kit, open_model=metered) if is_metered else kit
        for round in [tuned] if last == tuned else [tuned, last]:
            its = {name: items for name, items in subsets.items() if round_of.get(name) == round}
            rows += [row for one in members for row in _told(fitted(tables, one, round), one.steps, its, kit)]
        tables.write(Candidate, rows)
        if is_metered:
            tables.write(Cost, [sum(costs.values(), Cost())], f"{first.label}_cost")
        counts = {"blank": sum(not row.answer for row in rows), "cut off": sum(row.finish == "length" for row in rows)}
        return dg.MaterializeResult(metadata=counts)

    return candidates


def _told(specialist: Specialist, steps: Steps, subsets: Subsets, kit: Kit) -> list[Candidate]:
    writers = {specialist.name: partial(specialist.answer, kit=kit)}
    story = Story(subsets, specialist.answer(subsets, kit), writers, kit.board)
    return one_story(story, GroundingSettings(**dict(steps)))
