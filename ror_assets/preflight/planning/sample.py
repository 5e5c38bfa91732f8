"""The videos of a rehearsal, and how much of the whole run each stands for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ror_assets.files import digest
from ror_assets.preflight.planning.demand import Scale
from ror_assets.preflight.planning.selection import of_every_length
from ror_assets.video.encode import write_video
from ror_assets.video.probe import probe
from ror_assets.video.records import Video

VIDEOS_OF_EACH_KIND = 3
TEST = "test"
AWAITED_SECONDS = 20
"""The length that is assumed for a video that is not at hand."""
_AWAITED_SHAPE = (360, 640, 3)
_AWAITED_FRAMES = 100


@dataclass(frozen=True)
class Member:
    """A video that questions are about."""

    video_id: str
    part: str
    """Its split, or `TEST`."""
    questions: int
    video: Video | None
    """None if it cannot be read."""
    awaited: bool = False
    """It is not at hand yet, and the run needs it."""


class Sample:
    """A few videos of each split and of the test file, and a few of the clips to report on."""

    def __init__(self, members: Sequence[Member], clips: Sequence[Video], scratch: Path) -> None:
        """An awaited video is stood in for by a blank one, written in `scratch`."""
        self._all, self._all_clips = members, clips
        taken: Counter[str] = Counter()
        self.members: list[Member] = []
        for member in sorted(members, key=lambda member: (member.video is None, digest(member.video_id))):
            taken[member.part] += 1
            if taken[member.part] <= VIDEOS_OF_EACH_KIND:
                self.members.append(_blank(member, len(self.members), scratch) if member.awaited else member)
        self.clips = of_every_length(clips, VIDEOS_OF_EACH_KIND)

    def scale(self, groups: Mapping[str, str]) -> Scale:
        """`groups` is by asset. Work on questions grows with their number, and other work with the videos' length."""
        parts = {member.part for member in self._all}
        whole, few = (sum(map(_seconds, members)) for members in (self._all, self.members))
        all_clips, clips = (sum(clip.duration for clip in clips) for clips in (self._all_clips, self.clips))
        lengths = {
            "data": (whole, few),
            "perception": (whole + all_clips, few + clips),
            "incidents": (all_clips, clips),
        }
        by_length = {group: total / part if part else 1.0 for group, (total, part) in lengths.items()}
        by_group = by_length | {"training": self._question_ratio({"train"})}
        answered = self._question_ratio(parts - {"train"})
        by_part = {part: self._question_ratio({part}) for part in parts}
        return Scale(
            {asset: by_group.get(group, answered) for asset, group in groups.items()},
            {
                (asset, member.video.digest): by_part[member.part]
                for asset, group in groups.items()
                for member in self.members
                if member.video and group not in ("perception", "incidents")
            },
        )

    def _question_ratio(self, parts: set[str]) -> float:
        whole, few = (sum(one.questions for one in ones if one.part in parts) for ones in (self._all, self.members))
        return whole / few if few else 1.0


def _seconds(member: Member) -> float:
    return member.video.duration if member.video else AWAITED_SECONDS * member.awaited


def _blank(member: Member, shade: int, scratch: Path) -> Member:
    path, edges = scratch / f"{shade}.mp4", np.linspace(0, AWAITED_SECONDS, _AWAITED_FRAMES + 1).tolist()
    write_video(path, [np.full(_AWAITED_SHAPE, 8 * shade, np.uint8)] * _AWAITED_FRAMES, edges)
    return replace(member, video=probe(path, member.video_id))
