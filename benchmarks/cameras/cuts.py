"""Whether each crash, cut into two files at its contact, gives the events that it gives uncut.

python -m benchmarks.cameras.cuts [COUNT]
"""

import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import av
import numpy as np

import ror_assets as ror
from benchmarks.harness import main
from ror_assets.incidents.events.labels import read_labels
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.video.encode import write_excerpt
from ror_assets.video.probe import probe
from ror_assets.video.timeline import timeline_of

START = datetime(2026, 3, 14, 8, 15)
SAME_SECONDS = 0.25


def cut(path: Path, contact: float, folder: Path, camera: str) -> float:
    """As a recorder's do, the two files hold the very packets of the uncut one. Gives the time of the cut."""
    video = probe(path)
    times = timeline_of(video).times
    frame = int(np.searchsorted(times, contact))
    halves = [
        folder / "cut" / camera / f"{START + timedelta(seconds=at):%Y%m%d_%H%M%S}_{n}.mp4"
        for n, at in enumerate((0, times[frame]))
    ]
    write_excerpt(video, range(frame), halves[0])
    write_excerpt(video, range(frame, video.frame_count), halves[1])
    (folder / "whole" / camera).mkdir(parents=True)
    with av.open(str(folder / "whole" / camera / f"{START:%Y%m%d_%H%M%S}.ts"), "w") as whole:
        for half, start in zip(halves, (0, times[frame]), strict=True):
            with av.open(str(half)) as part:
                source = part.streams.video[0]
                stream = whole.streams.video[0] if start else whole.add_stream_from_template(source)
                # Each half has headers of its own, which this puts before its keyframes.
                headers = av.bitstream.BitStreamFilterContext("h264_mp4toannexb", source, stream if not start else None)
                for packet in (one for raw in part.demux(source) if raw.size for one in headers.filter(raw)):
                    shift = round((start + 1) / source.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    whole.mux(packet)
    return float(times[frame])


def events(folder: Path, cuts: dict[str, float]) -> dict[str, list[tuple[float, str]]]:
    """For each camera, their seconds in the uncut video and their situations."""
    ror.report(folder, out := folder.with_suffix(".project"), recipe="cpu")
    with IncidentLog(out).open() as transaction:
        entries: list[Entry] = transaction.entries()
    found: dict[str, list[tuple[float, str]]] = {camera: [] for camera in cuts}
    for entry in entries:
        details = entry.details
        seconds = details.contact + cuts[details.camera_id] * entry.video_id.endswith("_1")
        found[details.camera_id].append(
            (round(seconds, 2), " ".join([details.situation, *(one.kind for one in details.parties)]))
        )
    return {camera: sorted(theirs) for camera, theirs in found.items()}


def run(data: Path) -> dict[str, float]:
    labels = [one for one in read_labels(data / "crashes" / "labels.csv") if one.video.startswith("whole/")]
    labels = labels[: int(sys.argv[1]) if sys.argv[1:] else None]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = {Path(one.video).stem: one for one in labels}
        cuts = {
            name: cut(data / "crashes" / one.video, one.crashes[0].contact, folder, name) for name, one in names.items()
        }
        uncut, joined = events(folder / "whole", cuts), events(folder / "cut", cuts)

    def is_same(a: list[tuple[float, str]], b: list[tuple[float, str]]) -> bool:
        return len(a) == len(b) and all(
            abs(x[0] - y[0]) <= SAME_SECONDS and x[1] == y[1] for x, y in zip(a, b, strict=True)
        )

    differing = [camera for camera in cuts if not is_same(uncut[camera], joined[camera])]
    for camera in differing:
        print(f"{camera}, cut at {cuts[camera]:.2f} s: uncut {uncut[camera]}, cut {joined[camera]}")
    return {"crashes": len(cuts), "with_events": sum(map(bool, uncut.values())), "same": len(cuts) - len(differing)}


if __name__ == "__main__":
    main(run)
