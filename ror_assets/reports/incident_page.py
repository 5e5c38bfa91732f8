"""What the incident job hands over: the challenge's CSV, a copy for spreadsheets, and a page with the evidence."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from ror_assets.errors import RorError
from ror_assets.files import digest, write_bytes, write_text
from ror_assets.incidents.export import gravest_first, write_spreadsheet
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.incidents.sheet import write_reports
from ror_assets.incidents.vocabulary import DETECTIONS, NO_INCIDENT
from ror_assets.progress import track
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.templating import render
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import decode_clip
from ror_assets.video.records import Clip, Unreadable, Video
from ror_assets.video.timeline import frame_times

SPREADSHEET = "out/reports.spreadsheet.csv"
# Files beside the page, which a browser fetches as they scroll into view: inlined, 661 clips would weigh 100 MB.
EVIDENCE = "out/evidence"

_STILLS = 4
_STILL_SIZE = FrameSettings(size=480)
_STILL_NAME = re.compile(r"[0-9a-f]{20}\.jpg")


@dataclass(frozen=True)
class _Still:
    source: str
    frame: int
    time: float


@dataclass(frozen=True)
class _Card:
    result: IncidentReport
    video: Video
    link: str
    candidates: Sequence[CandidateReport]
    onset: Onset | None
    captions: Sequence[FrameCaption]
    stills: Sequence[_Still]
    problem: str | None
    """Why there are no stills."""

    @property
    def outcome(self) -> str:
        return DETECTIONS[self.result.report.detection] if self.result.report else "failed"

    @property
    def start(self) -> _Still | None:
        return next((still for still in self.stills if still.frame == _start_frame(self.result)), None)

    @property
    def doubtful(self) -> bool:
        return self.result.report is not None and self.result.agreement <= 0.5

    @property
    def stretches(self) -> list[FrameCaption]:
        """The first of each run of equal captions."""
        runs = groupby(self.captions, lambda caption: (caption.caption, caption.objects, caption.failure))
        return [next(run) for _, run in runs]

    def place(self, frame: int) -> float:
        """On the timeline, from 0 to 100."""
        return round(100 * (frame - 1) / max(self.video.frame_count - 1, 1), 1)

    @property
    def risk_outline(self) -> str:
        """An SVG path: one step for each rated caption, over the frames that it stands for."""
        risks = self.onset.risks if self.onset else ()
        steps = "".join(f"V{round(100 - 100 * risk.probability)}H{self.place(risk.frame)}" for risk in risks)
        return f"M0 100{steps}V100Z" if steps else ""


def write_incident_files(
    folder: Path,
    results: Sequence[IncidentReport],
    candidates: Sequence[CandidateReport],
    onsets: Sequence[Onset],
    captions: Sequence[FrameCaption],
    videos: Sequence[Video],
    unreadable: Sequence[Unreadable] = (),
) -> Path:
    """Write `reports.csv`, `index.html`, the spreadsheet and the evidence frames under `folder`. Gives the page."""
    write_reports(folder / "reports.csv", [result.report for result in results if result.report])
    write_spreadsheet(folder / SPREADSHEET, results, {clip.video_id: clip.problem for clip in unreadable})

    video_of, onset_of = {video.video_id: video for video in videos}, {onset.video_id: onset for onset in onsets}
    candidates_of, captions_of = defaultdict(list), defaultdict(list)
    for candidate in candidates:
        candidates_of[candidate.video_id].append(candidate)
    for caption in sorted(captions, key=lambda caption: caption.frame):
        captions_of[caption.video_id].append(caption)

    cards = []
    for result in track(gravest_first(results), "Saving evidence", len(results)):
        video, theirs = video_of[result.video_id], candidates_of[result.video_id]
        try:
            stills, problem = _save_stills(folder, video, _evidence(result, theirs, video)), None
        except RorError as error:
            stills, problem = [], str(error)
        onset, link = onset_of.get(video.video_id), _link(folder, video.path)
        cards.append(_Card(result, video, link, theirs, onset, captions_of[video.video_id], stills, problem))

    page = folder / "index.html"
    tally = Counter(card.outcome for card in cards)
    values = {"cards": cards, "tally": tally, "unreadable": unreadable, "spreadsheet": SPREADSHEET}
    write_text(page, render("reports/incident_templates/page.html", detections=DETECTIONS, **values))
    shown = {Path(still.source).name for card in cards for still in card.stills}
    for path in (folder / EVIDENCE).glob("*.jpg"):
        if _STILL_NAME.fullmatch(path.name) and path.name not in shown:
            path.unlink(missing_ok=True)
    return page


def _link(folder: Path, video: Path) -> str:
    """Relative, so that the page shows no home folder and can move with its clips."""
    try:
        return quote(os.fsencode(Path(os.path.relpath(video.resolve(), folder.resolve())).as_posix()))
    except ValueError:
        return video.resolve().as_uri()


def _start_frame(result: IncidentReport) -> int | None:
    return result.report.onset_frame if result.report and result.report.detection != NO_INCIDENT else None


def _spread(frames: Sequence[int], count: int) -> list[int]:
    if len(frames) <= count:
        return list(frames)
    return [frames[round(place * (len(frames) - 1) / (count - 1))] for place in range(count)]


def _evidence(result: IncidentReport, candidates: Sequence[CandidateReport], video: Video) -> list[int]:
    """The incident frame and others that the report was written from; with no incident, the whole clip."""
    start = _start_frame(result)
    if start is None or start > video.frame_count:
        return _spread(range(1, video.frame_count + 1), _STILLS)
    seen = sorted({frame for candidate in candidates for frame in candidate.frames} - {start})
    return sorted({start, *_spread(seen, _STILLS - 1)})


def _save_stills(folder: Path, video: Video, frames: Sequence[int]) -> list[_Still]:
    times = frame_times(video)
    stills = [
        _Still(f"{EVIDENCE}/{digest(video.digest, frame, _STILL_SIZE.size)[:20]}.jpg", frame, times[frame - 1])
        for frame in frames
    ]
    if new := [still for still in stills if not (folder / still.source).exists()]:
        decoded = decode_clip(Clip(video, _STILL_SIZE, tuple(still.frame - 1 for still in new)))
        for still, image in zip(new, decoded.images, strict=True):
            write_bytes(folder / still.source, jpeg(image))
    return stills
