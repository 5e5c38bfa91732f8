"""Finds the incidents in real clips, and prints how well. Each clip is watched with no memory of its camera."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import data_folder
from benchmarks.incidents import fitting, runs
from benchmarks.incidents.clips import Clip, labelled_clips
from benchmarks.incidents.speed import speed
from benchmarks.incidents.table import column
from benchmarks.incidents.variants import FASTER, STRETCHED, VARIANTS
from ror_assets.cli.output import print_table
from ror_assets.perception.clips import ClipWatcher
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.records import Seen
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores

_THRESHOLDS = (0.25, 0.5, 0.75)
_ON_THE_CURVE = ("False accidents", "Crashes on fixed cameras: found", "Dashcams: crashes found")


def _with_copies(clips: Sequence[Clip], parts: Sequence[str], folder: Path, *more: str) -> list[Clip]:
    copied = (clip for clip in clips if clip.part in parts)
    return [*clips, *(clip.copy(variant, folder) for clip in copied for variant in (*VARIANTS, *more))]


def _watched(clips: Sequence[Clip], stores: Stores) -> dict[str, Seen]:
    settings = PerceptionSettings()
    watcher = ClipWatcher(settings, stores, Eyes(settings.matcher, settings.detector, stores))
    return {clip.label.video: watcher.watch(clip.video) for clip in clips}


def accuracy(clips: Sequence[Clip], seen: Mapping[str, Seen]) -> object:
    columns = {
        "Set aside": column([clip for clip in clips if clip.is_set_aside], seen),
        "Designed on": column([clip for clip in clips if not clip.is_set_aside], seen),
        "All": column(clips, seen),
    }
    print_table(("Measure", *columns), [(name, *(one[name] for one in columns.values())) for name in columns["All"]])
    curve = {threshold: column(clips, seen, threshold) for threshold in _THRESHOLDS}
    print_table(("Threshold", *_ON_THE_CURVE), [(str(at), *map(one.get, _ON_THE_CURVE)) for at, one in curve.items()])
    return columns


def fit(clips: Sequence[Clip], seen: Mapping[str, Seen]) -> object:
    examples = fitting.examples(clips, seen)
    risks = fitting.left_out(examples)
    rows = [
        (str(at), *(sum(risk >= at for one, risk in risks if one.is_crash == kind) for kind in (True, False)))
        for at in (0, *_THRESHOLDS)
    ]
    print_table(("Threshold, with each camera left out", "Contacts above it", "Calm moments above it"), rows)
    return {"STANDING": vars(fitting.fitted(examples)), "FIRST_BLOW": fitting.first_blow(clips, seen)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.incidents", description=__doc__)
    parser.add_argument("--stores", type=Path, help="keep what was measured here, so that the next run takes seconds")
    parser.add_argument("--fit", action="store_true", help="instead, fit the weights of perception/score.py")
    parser.add_argument("--speed", type=Path, metavar="CHECKOUT", help="instead, time this checkout and another")
    parser.add_argument("--minutes", type=float, help="instead, report on a recording this long with ten crashes in it")
    options = parser.parse_args()
    clips = labelled_clips(data_folder())
    with TemporaryDirectory() as name:
        folder = Path(name)
        stores = Stores(options.stores or folder / "stores")
        if options.speed:
            result = speed(clips, options.speed, folder)
            print_table(("CPU time", "Decoding alone", "The other", "This one", "Times less"), result)
        elif options.minutes:
            result = runs.long_recording(clips, options.minutes, folder)
            print_table(("Measure", "Result"), result.items())
        elif options.fit:
            clips = [clip for clip in clips if not clip.is_dashcam and not clip.is_set_aside]
            clips = _with_copies(clips, ("calm", "crashes", "other"), stores.root / "copies", FASTER, STRETCHED)
            result = fit(clips, _watched(clips, stores))
        else:
            clips = _with_copies(clips, ("calm",), stores.root / "copies")
            result = accuracy(clips, _watched(clips, stores))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
