"""Counts false hazards in calm clips, and finds wrong-way vehicles, stopped vehicles and a cyclist.

A camera's clips are watched in turn, so each has the memory of those before it, and the first has none.
"""

import argparse
import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import data_folder
from benchmarks.incidents.pasting import Clip, Pasted
from benchmarks.incidents.variants import AS_IT_IS, VARIANTS, write_variant
from ror_assets.cli.output import print_table
from ror_assets.dataset.sheets import read_sheet
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import WHOLE, cropped
from ror_assets.perception.records import Frame, Occurrence
from ror_assets.perception.rules.person_on_road import PERSON
from ror_assets.perception.rules.stopped_vehicle import STOPPED
from ror_assets.perception.rules.wrong_way import WRONG_WAY
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.sources.files import frames_of, parts_of
from ror_assets.perception.watcher import Watcher
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.probe import probe

_CAMERA = CameraSetup(events=(WRONG_WAY.name, STOPPED.name, PERSON.name))
_IN_TIME, _IN_PLACE = 10.0, 0.1
_SHORTEST, _LONGEST, _FROM_ONE_CLIP = 8.0, 15.0, 2
"""Seconds of a clip that vehicles are pasted into."""


@dataclass(frozen=True)
class Recording:
    path: Path
    scene: str
    seconds: float
    is_calm: bool
    """If not, it shows a cyclist on a motorway."""

    def frames(self, seconds: float = math.inf) -> Iterator[Frame]:
        video = probe(self.path)
        picture, *_ = parts_of(video)
        for frame in frames_of(video, lambda time: time < seconds):
            yield Frame(frame.time, np.ascontiguousarray(cropped(frame.image, picture)))


def recordings(data: Path, set_aside: bool) -> Iterator[Recording]:
    for folder in (data / "crashes", data / "footage"):
        for cells in (row.cells for row in read_sheet(folder / "labels.csv", ("video", "scene", "seconds"))):
            name, scene = cells["video"], cells["scene"]
            is_fixed = "dashcam" not in name and cells.get("camera") != "moving"
            is_aside = int(hashlib.sha256(scene.encode()).hexdigest(), 16) % 3 == 0
            if name.startswith(("calm/", "other/")) and is_fixed and is_aside == set_aside:
                yield Recording(folder / name, scene, float(cells["seconds"]), name.startswith("calm/"))


def hazards(frames: Iterable[Frame], eyes: Eyes, memory: Memory) -> list[tuple[float, Occurrence]]:
    """With the time at which each was raised."""
    watcher, found, time = Watcher(_CAMERA, eyes, memory, boxes=[WHOLE]), [], 0.0
    for frame in frames:
        time = frame.time
        found += [(time, one) for one in watcher.feed(frame)]
    return found + [(time, one) for one in watcher.finish()]


def is_found(pasted: Pasted, situation: str, eyes: Eyes, memory: Memory) -> bool:
    return any(
        one.situation == situation
        and pasted.onset <= raised <= pasted.onset + _IN_TIME
        and any(math.dist((one.spot.x, one.spot.y), (box.x, box.y)) <= _IN_PLACE for box in pasted.boxes)
        for raised, one in hazards(pasted.frames, eyes, Memory.loads(memory.dumps()))
    )


def pasted_rows(clips: Sequence[Recording], eyes: Eyes) -> Iterator[tuple[str, str, int, bool, bool]]:
    """Each camera gives a clip before any gives a second."""
    by_scene, memories = defaultdict(list), defaultdict[str, Memory](Memory)
    for one in clips:
        by_scene[one.scene] += [one] * (one.seconds >= _SHORTEST)
    for recording in filter(None, chain.from_iterable(zip_longest(*by_scene.values()))):
        clip, memory = Clip(list(recording.frames(_LONGEST))), memories[recording.scene]
        for track in clip.vehicles(eyes, _FROM_ONE_CLIP):
            wrong_way = is_found(clip.wrong_way(track), WRONG_WAY.name, eyes, memory)
            stopped = is_found(clip.stopped(track), STOPPED.name, eyes, memory)
            yield (
                recording.scene,
                recording.path.name,
                round(sum(view.seconds for view in memory.views)),
                wrong_way,
                stopped,
            )
        hazards(clip.frames, eyes, memory)


def unpasted(clips: Sequence[Recording], eyes: Eyes, folder: Path) -> dict[str, object]:
    """Each clip as it is, and in each variant."""
    false, cyclist = Counter[str](), set()
    for variant in (AS_IT_IS, *VARIANTS):
        memories = defaultdict[str, Memory](Memory)
        for clip in clips:
            copy = clip if variant == AS_IT_IS else replace(clip, path=write_variant(probe(clip.path), variant, folder))
            for _, one in hazards(copy.frames(), eyes, memories[clip.scene]):
                print(
                    f"{clip.scene}/{clip.path.name}, {variant}: {one.situation} at {one.at:.1f} s, {one.spot}",
                    flush=True,
                )
                if clip.is_calm or one.situation != PERSON.name:
                    false[one.situation] += 1
                else:
                    cyclist.add(variant)
    minutes = (1 + len(VARIANTS)) * sum(clip.seconds for clip in clips) / 60
    return {"minutes": round(minutes, 1), "false hazards": false, "cyclist found": sorted(cyclist)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.incidents.hazards", description=__doc__)
    parser.add_argument("part", choices=("calm", "pasted"))
    parser.add_argument("--set-aside", action="store_true", help="the third of the cameras that no rule was made on")
    parser.add_argument("--count", type=int, default=20, help="the vehicles of each kind that are pasted")
    parser.add_argument("--variants", type=Path, help="a folder that keeps the clips' variants between runs")
    options, settings = parser.parse_args(), PerceptionSettings()
    clips = list(recordings(data_folder(), options.set_aside))
    with TemporaryDirectory() as folder:
        eyes = Eyes(settings.matcher, settings.detector, Stores(Path(folder)))
        if options.part == "calm":
            result = unpasted(clips, eyes, options.variants or Path(folder))
        else:
            rows = list(islice(pasted_rows(clips, eyes), options.count))
            print_table(("Camera", "Clip", "Seconds in memory", "Wrong way", "Stopped"), rows)
            result = {"pasted": len(rows), "cameras": len({row[0] for row in rows})}
            result |= {WRONG_WAY.name: sum(row[3] for row in rows), STOPPED.name: sum(row[4] for row in rows)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
