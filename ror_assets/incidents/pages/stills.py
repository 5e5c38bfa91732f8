"""The frames that the incident page shows."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import write_bytes
from ror_assets.incidents.log.footage import frame_number
from ror_assets.incidents.pages.card import Card
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.clock import Seconds
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import decode_clip
from ror_assets.video.records import Clip, Video

# Files beside the page, which a browser fetches as they scroll into view: inlined, 661 clips would weigh 100 MB.
EVIDENCE = "out/evidence"

_STILLS = 4
_SIZE = FrameSettings(size=480)
# The video's hash, the frame and its time in milliseconds: all that the page needs once the video has gone.
_NAME = re.compile(r"([0-9a-f]{20})(?:-([0-9]+)-([0-9]+))?\.jpg")


@dataclass(frozen=True)
class Still:
    source: str
    frame: int
    time: float


class Stills:
    def __init__(self, folder: Path, times_of: Callable[[Video], Seconds]) -> None:
        self._folder, self._times_of = folder, times_of
        self._unused = {path.name for path in (folder / EVIDENCE).glob("*.jpg") if _NAME.fullmatch(path.name)}
        self._saved: dict[str, list[Still]] = defaultdict(list)
        for name in self._unused:
            if (parts := _NAME.fullmatch(name)) and parts[2]:
                self._saved[parts[1]].append(Still(f"{EVIDENCE}/{name}", int(parts[2]), int(parts[3]) / 1000))

    def of(self, card: Card) -> list[Still]:
        """Saves those that are missing. Of a video that cannot be read, it gives those that were saved before."""
        stills = sorted(self._saved[card.video.digest[:20]], key=lambda still: still.frame)
        if not card.is_gone:
            try:
                stills = self._save(card)
            except RorError:
                if not stills:
                    raise
        self._unused -= {Path(still.source).name for still in stills}
        return stills

    def drop_unused(self) -> None:
        for name in self._unused:
            (self._folder / EVIDENCE / name).unlink(missing_ok=True)

    def _save(self, card: Card) -> list[Still]:
        video, times = card.video, self._times_of(card.video)
        shown = {frame: float(times[frame - 1]) for frame in _frames(card, times)}
        stills = [
            Still(f"{EVIDENCE}/{video.digest[:20]}-{frame}-{round(time * 1000)}.jpg", frame, time)
            for frame, time in shown.items()
        ]
        if new := [still for still in stills if not (self._folder / still.source).exists()]:
            decoded = decode_clip(Clip(video, _SIZE, tuple(still.frame - 1 for still in new)))
            for still, image in zip(new, decoded.images, strict=True):
                write_bytes(self._folder / still.source, jpeg(image))
        return stills


def _frames(card: Card, times: Seconds) -> list[int]:
    """The incident frame and others that the report was written from; with no incident, the whole clip."""
    start, video = card.start_frame, card.video
    if start is None or not 1 <= start <= video.frame_count:
        return _spread(range(1, video.frame_count + 1), _STILLS)
    seen = {frame for candidate in card.workings.candidates for frame in candidate.frames}
    if (entry := card.event) and (card.is_corrected or not seen):
        event = entry.details
        moments = (event.start - 1, event.start, event.contact, (event.contact + event.end) / 2, event.end)
        seen = {frame_number(times, moment) for moment in moments}
        contact = frame_number(times, event.contact)
        return sorted({start, contact, *_spread(sorted(seen - {start, contact}), _STILLS - len({start, contact}))})
    return sorted({start, *_spread(sorted(seen - {start}), _STILLS - 1)})


def _spread(frames: Sequence[int], count: int) -> list[int]:
    if len(frames) <= count:
        return list(frames)
    return [frames[round(place * (len(frames) - 1) / (count - 1))] for place in range(count)]
