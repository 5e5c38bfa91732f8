"""The measures of accuracy, with 95% intervals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from benchmarks.incidents.clips import Clip
from ror_assets.incidents.events.labels import Crash
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.scores import EventScores, Share, auc, score_events

NOT_MEASURED = "-"


@dataclass(frozen=True)
class Outcome:
    """What a method made of one clip."""

    accidents: Sequence[Crash]
    risk: float
    pedestrian_hazard: bool = False

    @classmethod
    def of(cls, events: Sequence[Event], risk: float) -> "Outcome":
        accidents = [
            Crash(one.contact, one.x, one.y, frozenset(party.kind for party in one.parties), one.ego, one.confidence)
            for one in events
            if one.kind == "accident"
        ]
        walkers = any(one.kind == "hazard" and "pedestrian" in {party.kind for party in one.parties} for one in events)
        return cls(accidents, risk, walkers)


Outcomes = Mapping[str, Outcome]


def fixed_guess(clip: Clip) -> Outcome:
    """Two cars collide in the middle of every picture, halfway through, and a pedestrian crosses."""
    return Outcome([Crash(clip.video.duration / 2, 0.5, 0.5, frozenset({"car"}), False)], 1, True)


def scores(clips: Sequence[Clip], outcomes: Outcomes, *parts: str) -> EventScores:
    labels = [clip.label for clip in clips if clip.part in parts and clip.label.video in outcomes]
    found = {name: outcome.accidents for name, outcome in outcomes.items()}
    return score_events(labels, found, {name: outcome.risk for name, outcome in outcomes.items()})


def column(clips: Sequence[Clip], outcomes: Outcomes) -> dict[str, str]:
    clips = [clip for clip in clips if clip.label.video in outcomes]
    pairs, whole, dashcam = (scores(clips, outcomes, part) for part in ("pairs", "whole", "dashcam"))
    calm = scores(clips, outcomes, "calm", "street-qa")
    fixed = [one for clip in clips if not clip.is_dashcam for one in outcomes[clip.label.video].accidents]

    def hazards(crossing: bool) -> Share:
        return Share.among(outcomes[clip.label.video].pedestrian_hazard for clip in clips if clip.crossing is crossing)

    rate = calm.false_alarms_per_hour
    return {
        "pairs: AUC": _auc([clip for clip in clips if clip.part == "pairs"], outcomes),
        "pairs: crashes found": shown(pairs.found),
        "pairs: calm twins flagged": shown(pairs.calm_clips_flagged),
        "whole: found": shown(whole.found),
        "whole: found, contact within 1 s": shown(whole.found_within_1_s),
        "whole: place within 0.15, of those found": shown(whole.in_place),
        "whole: bus, lorry, two-wheeler or pedestrian named": shown(whole.parties_named),
        "whole: reports that name one wrongly": shown(whole.reports_with_wrong_party),
        "whole: accidents besides the crash": str(whole.extra_accidents) if whole.found.of else NOT_MEASURED,
        "fixed cameras: ego car involved": shown(Share.among(bool(one.ego) for one in fixed)),
        "calm and street-qa: accidents": NOT_MEASURED if rate is None else f"{calm.false_alarms} ({rate:.0f} an hour)",
        "dashcam: crashes found": shown(dashcam.found),
        "dashcam: drives flagged": shown(dashcam.calm_clips_flagged),
        "street-qa: crossings reported": shown(hazards(True)),
        "street-qa: other clips so reported": shown(hazards(False)),
    }


def shown(share: Share) -> str:
    """With Wilson's interval, which takes the clips for independent. Those of one junction are not quite."""
    if not share.of:
        return NOT_MEASURED
    low, high = binomtest(share.count, share.of).proportion_ci(method="wilson")
    return f"{share.count} of {share.of} ({low:.0%} to {high:.0%})"


def _auc(clips: Sequence[Clip], outcomes: Outcomes) -> str:
    """The interval comes from drawing whole scenes."""
    scenes = defaultdict(list)
    for clip in clips:
        scenes[clip.scene].append((bool(clip.label.crashes), outcomes[clip.label.video].risk))

    def of(names: Sequence[str]) -> float | None:
        rows = [row for name in names for row in scenes[name]]
        return auc([risk for crash, risk in rows if crash], [risk for crash, risk in rows if not crash])

    if not scenes:
        return NOT_MEASURED
    draws = np.random.default_rng(0).choice(list(scenes), (500, len(scenes)))
    low, high = np.percentile([of(draw) for draw in draws], [2.5, 97.5])
    return f"{of(list(scenes)):.3f} ({low:.2f} to {high:.2f})"
