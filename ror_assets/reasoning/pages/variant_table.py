"""One table of systems that are compared side by side: what differs, who is ahead, and what each costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ror_assets.files import flatten
from ror_assets.reasoning.specialists.models import Untuned
from ror_assets.reasoning.specialists.roster import Member
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import rank
from ror_assets.vlm.costs import Cost

_SECTIONS = ("model", "frames", "answering", "training")


@dataclass(frozen=True)
class Setting:
    name: str
    value: str


@dataclass(frozen=True)
class VariantScore:
    system: str
    differs: tuple[Setting, ...]
    """Its values of the settings that are not the same for all."""
    prompt_tokens: int
    """As all the figures of cost: what its replies took when they were first asked, whether or not that was today."""
    reply_tokens: int
    seconds: float | None
    """None if some replies were stored with no record of their time."""
    score: float | None = None
    """The leaderboard mean. None if no question has an answer."""
    gap: float | None = None
    """Its score minus the best one. None for the best, as are the rest."""
    low: float | None = None
    high: float | None = None
    """With `low`, the gap's 95% interval, corrected for the number of pairs among the systems."""
    p_holm: float | None = None
    verdict: str = ""

    @property
    def cost(self) -> dict[str, float]:
        figures = {"prompt_tokens": self.prompt_tokens, "reply_tokens": self.reply_tokens, "seconds": self.seconds}
        return {name: value for name, value in figures.items() if value is not None}


def settings_of(member: Member) -> dict[str, Any]:
    """All that can change its answers, under dotted names. Empty for one that is no model."""
    if not isinstance(one := member.specialist, Untuned):
        return {}
    sections = {name: getattr(one, name, None) for name in _SECTIONS} | {"grounding": member.steps}
    values = {
        name: section.model_dump(mode="json", exclude=set(section.speed_only))
        for name, section in sections.items()
        if section
    }
    prompts = f"{one.prompts.name}@{one.prompts.version[:6]}" if one.prompts else None
    specialist = member.varies or (one.name if one.has_fit else None)
    return dict(flatten(values | {"prompts": prompts, "sees": one.sees, "specialist": specialist}))


def variant_table(
    settings: Mapping[str, Mapping[str, Any]],
    scores: Sequence[ItemScore],
    costs: Mapping[str, Cost],
    resamples: int,
    seed: int,
) -> list[VariantScore]:
    """Best first. `settings` and `costs` are by system."""
    systems = {name: own for name in settings if (own := [score for score in scores if score.system == name])}
    standings = {one.system: one for one in rank(systems, resamples, seed)} if systems else {}
    keys = dict.fromkeys(key for own in settings.values() for key in own)
    differing = [key for key in keys if len({str(own[key]) for own in settings.values() if key in own}) > 1]
    rows = []
    for name in dict.fromkeys([*standings, *settings]):
        cost, standing = costs[name], standings.get(name)
        differs = tuple(Setting(key, _shown(settings[name][key])) for key in differing if key in settings[name])
        spent = round(cost.prompt_tokens), round(cost.reply_tokens), None if cost.untimed else round(cost.seconds, 1)
        gap = standing and standing.gap
        lead = (gap.difference, gap.low, gap.high, gap.p_holm, gap.verdict) if gap else ()
        rows.append(VariantScore(name, differs, *spent, standing.score if standing else None, *lead))
    return rows


def _shown(value: object) -> str:
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
