"""The one way to a video's frames. It hands out none that came from other content than the video's hash names."""

from collections.abc import Iterator, Sequence

import av

from ror_assets.errors import RorError
from ror_assets.video.content import state_of, verified_states
from ror_assets.video.frame_folder import FolderReader
from ror_assets.video.reader import Reader
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of


class FrameSource:
    def __init__(self, video: Video) -> None:
        self._video = video
        self._open()

    def _open(self) -> None:
        video = self._video
        self._states = verified_states(video)
        self._files = list(self._states)
        self._reader = (
            FolderReader(self._files) if video.path.is_dir() else Reader(video.path, timeline_of(video), video.stream)
        )

    def close(self) -> None:
        self._reader.close()

    def read(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """One frame for each index. The indices must rise."""
        frames = self._reader.read(indices)
        for place, index in enumerate(indices):
            while (frame := self._if_untouched(frames, index)) is None:
                # A new owner or a backup also touches a file. If its content is the same, the read goes on.
                self.close()
                self._open()
                frames = self._reader.read(indices[place:])
            yield frame

    def _if_untouched(self, frames: Iterator[av.VideoFrame], index: int) -> av.VideoFrame | None:
        file = self._files[index if len(self._files) > 1 else 0]
        try:
            frame = next(frames)
        except RorError:
            if state_of(file) == self._states[file]:
                raise
            return None
        return frame if state_of(file) == self._states[file] else None
