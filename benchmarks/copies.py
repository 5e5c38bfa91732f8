"""How many altered copies of real clips are found, which other clips are joined, and how the cost grows.

`python -m benchmarks.copies DATA [WORK]`: DATA is the folder of real data, and WORK keeps the copies and thumbnails.
"""

import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ror_assets.video.copies import copies_among, find_copies
from ror_assets.video.encode import write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets.video.records import Video
from ror_assets.video.sketches import keys_of
from ror_assets.video.thumbnails import RATE, Pictures, thumbnails
from ror_assets.video.timeline import frame_times

FOLDERS = ("street-qa", "crashes/whole", "crashes/calm", "crashes/dashcam", "footage")
KINDS = ("re-encoded", "trimmed", "cropped", "mirrored", "trimmed cropped mirrored")
EACH = 12
PIECE = 4 * RATE
CROWDS = (500, 2000)
_WIDTH, _HEIGHT, _LONGEST_SECONDS = 320, 180, 15


def altered(video: Video, kind: str, path: Path, between: Callable[[float, float], float]) -> None:
    """Always at a lower size and half the frame rate. A trim keeps 40 to 80%, and a crop 60 to 90% of each side."""
    kept = round(video.frame_count * (between(0.4, 0.8) if "trimmed" in kind else 1))
    first = round(between(0, video.frame_count - kept))
    width, height = (
        2 * round(side / 2 * (between(0.6, 0.9) if "cropped" in kind else 1)) for side in (_WIDTH, _HEIGHT)
    )
    left, top = round(between(0, _WIDTH - width)), round(between(0, _HEIGHT - height))
    if not path.exists():
        indices, times = range(first, first + kept, 2), frame_times(video)
        images = (
            one[top : top + height, left : left + width] for one in stream_images(video, indices, _WIDTH, _HEIGHT)
        )
        edges = [times[index] - times[first] for index in indices]
        shown = (image[:, ::-1].copy() if "mirrored" in kind else image.copy() for image in images)
        write_video(path, shown, [*edges, 2 * edges[-1] - edges[-2]])


def pairs_among(pictures: Mapping[str, Pictures]) -> list[tuple[str, str]]:
    started = time.process_time()
    keys = {name: keys_of(one) for name, one in pictures.items()}
    pairs = list(copies_among(keys, keys, pictures.__getitem__))
    print(f"{len(keys):,} clips, decoded before: {(time.process_time() - started) / len(keys):.3f} s of CPU each")
    return pairs


def pieces_of(pictures: Mapping[str, Pictures]) -> dict[str, Pictures]:
    """Stretches that share no frame. Those of a fixed camera are the hardest to tell apart."""
    return {
        f"{name} at {start // RATE} s": one[start : start + PIECE]
        for name, one in pictures.items()
        for start in range(0, len(one) - PIECE + 1, PIECE)
    }


def crowd_of(pieces: Sequence[Pictures], count: int) -> dict[str, Pictures]:
    """Footage that is nobody's copy: real pieces that run backwards, stand on their heads or lie on their sides."""
    ways = islice(product((False, True), (1, -1), (1, -1)), 1, None)
    turned = ((one.swapaxes(1, 2) if side else one)[::run, ::up] for side, up, run in ways for one in pieces)
    return {f"other {number}": np.ascontiguousarray(one) for number, one in enumerate(islice(turned, count))}


def main(data: Path, work: Path, seed: int = 2) -> None:
    """The thresholds were set on the copies of seed 1."""
    originals = [
        probe(path, str(path.relative_to(data))) for one in FOLDERS for path in sorted((data / one).rglob("*.mp4"))
    ]
    chance = random.Random(seed)
    sources = chance.sample([one for one in originals if one.duration <= _LONGEST_SECONDS], EACH * len(KINDS))
    copies = []
    for number, (source, kind) in enumerate(zip(sources, KINDS * EACH, strict=True)):
        altered(source, kind, path := work / f"{seed}-{number}.mp4", chance.uniform)
        copies.append((kind, source, probe(path)))
    started = time.process_time()
    shared = find_copies([*originals, *(copy for *_, copy in copies)], work / "cache")
    print(f"{len(originals)} clips and {len(copies)} copies: {time.process_time() - started:.0f} s of CPU")
    missed = [(kind, one) for kind, one, copy in copies if shared.get(one.video_id, 0) != shared.get(copy.video_id)]
    print(f"Missed, of {EACH} each:", dict(Counter(kind for kind, _ in missed)), [one.video_id for _, one in missed])
    joined = defaultdict(list)
    for video in (video for video in originals if video.video_id in shared):
        joined[shared[video.video_id]].append(video.video_id)
    print("Originals that were joined:", [names for names in joined.values() if len(names) > 1])

    pictures = {video.video_id: thumbnails(video, work / "cache") for video in originals}
    pieces = pieces_of(pictures)
    print("Pieces that were joined:", pairs_among(pieces))
    pictures |= {copy.video_id: thumbnails(copy, work / "cache") for *_, copy in copies}
    for count in CROWDS:
        pairs = set(map(frozenset, pairs_among(pictures | crowd_of(list(pieces.values()), count - len(pictures)))))
        print("Copies found among them:", sum({one.video_id, copy.video_id} in pairs for _, one, copy in copies))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else scratch))
