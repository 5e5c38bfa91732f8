"""`python -m benchmarks.verdicts [STORES]`: what 10, 20 and 40 verdicts do to misses and false alarms on other cameras.

The scenes are dealt into six folds. In turn, one is the test, three give the verdicts, and two fit the score to start
from. The shipped score is a second start: it was fitted on every scene, so it can only show what verdicts spoil.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import data_folder
from benchmarks.incidents.clips import Clip, labelled_clips
from benchmarks.incidents.fitting import fitted, folds
from ror_assets.cli.output import print_table
from ror_assets.incidents.log.verdicts import Fit, Verdict, hold_trial, what_is_lacking
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.records import Moment, Seen
from ror_assets.perception.rules.collisions import crashes
from ror_assets.perception.score import SHIPPED, EventScore, risk
from ror_assets.perception.watcher import Watcher
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores

COUNTS, DRAWS = (10, 20, 40), 5
THRESHOLD = IncidentSettings().threshold
_WITHIN_SECONDS = 1.5


def judged(clip: Clip, seen: Seen, score: EventScore) -> Iterator[tuple[Moment, bool]]:
    """The surest moment of each accident from the lowest threshold up, and whether labels.csv bears it out.

    One that comes after a labelled crash is its aftermath, and is left out.
    """
    contact = clip.label.crashes[0].contact if clip.label.crashes else None
    for group in crashes([replace(moment, risk=risk(score, moment.cues)) for moment in seen.moments], seen.cuts):
        surest = max(group, key=lambda moment: moment.risk)
        if contact is None:
            yield surest, bool(clip.label.crashes)
        elif group[0].time <= contact + _WITHIN_SECONDS:
            yield surest, group[-1].time >= contact - _WITHIN_SECONDS


def errors(clips: Sequence[Clip], seen: Mapping[str, Seen], score: EventScore) -> np.ndarray:
    """Misses and false alarms."""
    total = np.zeros(2)
    for clip in clips:
        raised = [true for one, true in judged(clip, seen[clip.video.video_id], score) if one.risk >= THRESHOLD]
        total += (bool(clip.label.crashes) and not any(raised), raised.count(False))
    return total


def queue(clips: Sequence[Clip], seen: Mapping[str, Seen], score: EventScore) -> list[Verdict]:
    return [
        Verdict(f"{clip.video.video_id} {moment.time}", clip.scene, "", moment.cues, true)
        for clip in clips
        for moment, true in judged(clip, seen[clip.video.video_id], score)
    ]


def compare(clips: Sequence[Clip], seen: Mapping[str, Seen], shipped: bool) -> Iterator[tuple[str, ...]]:
    parts, before = folds(clips), np.zeros(2)
    always, gated = (defaultdict(lambda: np.zeros((DRAWS, 2))) for _ in range(2))
    promoted, given = defaultdict(list), defaultdict(list)
    for turn, test in enumerate(parts):
        rest = [parts[(turn + step) % len(parts)] for step in range(1, len(parts))]
        start = SHIPPED if shipped else fitted([clip for part in rest[:2] for clip in part], seen)
        verdicts = queue([clip for part in rest[2:] for clip in part], seen, start)
        before += (unchanged := errors(test, seen, start))
        for draw in range(DRAWS):
            random.Random(draw).shuffle(verdicts)
            for count in COUNTS:
                fit = Fit(start, tuple(verdicts[:count]))
                won = not what_is_lacking(fit.verdicts) and hold_trial(Fit(start), fit, THRESHOLD).is_won
                always[count][draw] += (after := errors(test, seen, fit.score()))
                gated[count][draw] += after if won else unchanged
                promoted[count].append(won)
                given[count].append(len(fit.verdicts))
    yield "0", "-", *(f"{value:.0f}" for value in (*before, *before))
    for count in COUNTS:
        spreads = (f"{one.mean():.1f} ({one.min():.0f}-{one.max():.0f})" for one in (*gated[count].T, *always[count].T))
        yield f"{np.mean(given[count]):.0f}", f"{np.mean(promoted[count]):.0%}", *spreads


def main() -> None:
    clips, settings = labelled_clips(data_folder()), PerceptionSettings()
    with TemporaryDirectory() as scratch:
        stores = Stores(Path(sys.argv[1] if sys.argv[1:] else scratch))
        watcher = Watcher(settings, stores, Eyes(settings.matcher, settings.detector, stores))
        seen = {one.video_id: one for one in watcher.watch_all([clip.video for clip in clips])}
    print(f"{len(clips)} clips, {sum(bool(clip.label.crashes) for clip in clips)} with a crash. Mean of {DRAWS} draws.")
    header = ("Verdicts", "Promoted", "Misses", "False alarms", "Misses, no trial", "False alarms, no trial")
    for shipped, title in ((False, "From a score fitted on a third of the scenes"), (True, "From the shipped score")):
        print_table(header, compare(clips, seen, shipped), title)


if __name__ == "__main__":
    main()
