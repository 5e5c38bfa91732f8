"""Scores registered systems on the holdout videos that they have never seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Item
from ror_assets.dataset.sources import NO_LINKS, source_groups
from ror_assets.project.layout import Project
from ror_assets.reasoning.judge.windows import Window
from ror_assets.reasoning.senses import Senses
from ror_assets.reasoning.stages import OpenModel
from ror_assets.reasoning.system import answer_with
from ror_assets.registry import gate
from ror_assets.registry.champions import champion_version
from ror_assets.registry.promotion import Decision, already_champion, attempt_number, decide, observe, withheld
from ror_assets.registry.systems import Bundle, DeletedError, Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import compare
from ror_assets.scoring.similarity import Similarity
from ror_assets.scoring.tar import score_answers
from ror_assets.video.records import Clip


@dataclass(frozen=True)
class Bench:
    project: Project
    holdout: Sequence[Item]
    clips: Mapping[str, Clip]
    similarity: Similarity
    windows: Mapping[str, Window] | None = None
    open_model: OpenModel | None = None
    senses: Senses | None = None

    def unseen_by(self, *bundles: Bundle) -> list[Item]:
        """The items on videos that share no source with any that these systems were trained or calibrated on."""
        videos = {item.video_id: self.clips[item.video_id].video.digest for item in self.holdout}
        fresh = set(videos)
        for bundle in bundles:
            seen = bundle.manifest.seen
            contents = set(seen.values())
            for group in source_groups(videos | seen, seen | videos, NO_LINKS):
                if any(video_id in seen or videos[video_id] in contents for video_id in group):
                    fresh -= set(group)
        return [item for item in self.holdout if item.video_id in fresh]

    def score(self, bundles: Sequence[Bundle], items: Sequence[Item]) -> list[list[ItemScore]]:
        """All answer before any is scored, so that BERTScore's model is never in memory beside theirs."""
        answers = [self._answers(bundle, items) for bundle in bundles]
        return [
            score_answers("judged", "holdout", items, given, self.similarity, board_of(self.project))
            for given in answers
        ]

    def _answers(self, bundle: Bundle, items: Sequence[Item]) -> dict[str, str]:
        system, stores = bundle.manifest.system, self.project.stores
        verdicts, _ = answer_with(
            system,
            bundle.folder,
            stores,
            items,
            self.clips,
            windows=self.windows,
            open_with=self.open_model,
            senses=self.senses,
        )
        return {verdict.item_id: verdict.answer for verdict in verdicts}


def challenge(
    registry: Registry, challenger: Registered, bench: Bench, base: Sequence[ItemScore], blind: Sequence[ItemScore] = ()
) -> Decision:
    """Compare the challenger with the champion, or with its untuned base if there is none, and act on the result.

    `blind` holds the blind baseline's scores on the holdout. A challenger that loses to it is withheld.
    """
    name, recipe = challenger.name, bench.project.recipe
    observe(registry, name)
    rival = champion_version(registry, name)
    if rival == challenger.version:
        return already_champion(registry, name, rival)
    own = fetch_system(registry, challenger, bench.project)
    if decision := withheld(registry, name, challenger.version, rival):
        return decision
    bundles = [own]
    try:
        bundles += [fetch_system(registry, Registered(name, rival), bench.project)] if rival else []
    except DeletedError:
        reason = "The champion's run was deleted, so the two cannot be compared. Use `ror promote --force`."
        return decide(registry, name, challenger.version, rival, gate.Ruling(False, reason), ())
    items = bench.unseen_by(*bundles)
    scores, *to_beat = bench.score(bundles, items)
    asked = {item.item_id for item in items}
    videos = {bench.clips[item.video_id].video.digest for item in items}
    if rival:
        attempt = attempt_number(registry, name, challenger.version, rival, videos)
        ruling = gate.against_champion(to_beat[0], scores, recipe.scoring.resamples, recipe.seed, attempt)
    else:
        untuned = [score for score in base if score.item_id in asked]
        ruling = gate.against_base(untuned, scores, recipe.scoring.resamples, recipe.seed)
    if unseeing := [score for score in blind if score.item_id in asked]:
        ruling = replace(ruling, against_blind=compare(unseeing, scores, recipe.scoring.resamples, recipe.seed))
    return decide(registry, name, challenger.version, rival, ruling, videos)
