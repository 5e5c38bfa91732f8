"""Finds the incidents in real clips, and prints how well. Each clip is scored with weights fitted on other scenes."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import data_folder
from benchmarks.incidents import runs
from benchmarks.incidents.clips import Clip, labelled_clips
from benchmarks.incidents.fitting import fitted, folds
from benchmarks.incidents.table import Outcome, column, fixed_guess, scores, shown
from ror_assets.cli.output import print_table
from ror_assets.incidents.events.measured import events_of
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.records import Seen
from ror_assets.perception.score import SHIPPED, EventScore
from ror_assets.perception.watcher import Watcher
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores

_THRESHOLDS = (0.1, 0.25, 0.5, 0.75, 0.9)


def _outcomes(clips: Sequence[Clip], seen: Mapping[str, Seen], settings: IncidentSettings) -> dict[str, Outcome]:
    return {
        name: Outcome.of(events_of(one, clip.video, settings), max((moment.risk for moment in one.moments), default=0))
        for clip in clips
        for name, one in [(clip.label.video, seen[clip.video.video_id])]
    }


def accuracy(clips: Sequence[Clip], stores: Stores, by_captions: Mapping[str, Outcome]) -> dict[str, object]:
    settings = PerceptionSettings()
    eyes = Eyes(settings.matcher, settings.detector, stores)

    def watch(some: Sequence[Clip], score: EventScore) -> dict[str, Seen]:
        results = Watcher(settings, stores, eyes, score).watch_all([clip.video for clip in some])
        return {seen.video_id: seen for seen in results}

    # The shipped weights only choose where the models look, for the examples that the weights are fitted on again.
    examples, held_out = watch(clips, SHIPPED), {}
    for fold in folds(clips):
        held_out |= watch(fold, fitted([clip for clip in clips if clip not in fold], examples))

    outcomes = _outcomes(clips, held_out, IncidentSettings())
    columns = {"Perception": column(clips, outcomes)}
    if by_captions:
        columns["Captions, on a sample"] = column(clips, by_captions)
        columns["Perception, on that sample"] = column(clips, {name: outcomes[name] for name in by_captions})
    columns["Always a crash"] = column(clips, {clip.label.video: fixed_guess(clip) for clip in clips})
    rows = [(measure, *(one[measure] for one in columns.values())) for measure in columns["Perception"]]
    print_table(("Measure", *columns), rows)

    curve = []
    for threshold in _THRESHOLDS:
        at = _outcomes(clips, held_out, IncidentSettings(threshold=threshold))
        found = [shown(scores(clips, at, part).found) for part in ("whole", "dashcam")]
        calm = scores(clips, at, "calm", "street-qa")
        curve.append((str(threshold), *found, calm.false_alarms, round(calm.false_alarms_per_hour)))
    print_table(("Threshold", "whole: found", "dashcam: found", "False alarms", "An hour"), curve)

    wrong = [
        clip.label.video for clip in clips if (held_out[clip.video.video_id].camera == "moving") != clip.is_dashcam
    ]
    print(f"The kind of camera is wrong for {len(wrong)} of {len(clips)} clips. {' '.join(wrong)}")
    return columns | {"weights fitted on all": {cue.name: cue.value for cue in fitted(clips, examples).weights}}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.incidents", description=__doc__)
    parser.add_argument("--stores", type=Path, help="keep what was measured here, so that the next run takes seconds")
    parser.add_argument(
        "--captions", type=int, default=3, metavar="PAIRS", help="the caption method's sample; 0 for none"
    )
    parser.add_argument("--speed", action="store_true", help="instead, time `ror report` on the whole crashes")
    parser.add_argument("--minutes", type=float, help="instead, report on a recording this long with ten crashes in it")
    options = parser.parse_args()
    clips = labelled_clips(data_folder())
    with TemporaryDirectory() as name:
        folder = Path(name)
        if options.speed or options.minutes:
            result = (
                runs.speed(clips, folder / "whole")
                if options.speed
                else runs.long_recording(clips, options.minutes, folder)
            )
            print_table(("Measure", "Result"), result.items())
        else:
            by_captions = runs.by_captions(clips, options.captions, folder / "captions") if options.captions else {}
            result = accuracy(clips, Stores(options.stores or folder / "stores"), by_captions)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
