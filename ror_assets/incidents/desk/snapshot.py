"""A picture straight from a camera's source, so that its areas can be drawn before it is first watched."""

import threading
from contextlib import suppress
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import write_bytes
from ror_assets.incidents.cameras import STILL_SIZE, still_path
from ror_assets.incidents.live.coverage import Coverage
from ror_assets.incidents.live.listing import Listing
from ror_assets.incidents.live.sources import Source, sources_of
from ror_assets.incidents.live.stream import StreamFeed
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.perception.pictures import Image
from ror_assets.project.layout import Project
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.probe import probe

_LONGEST_WAIT = 20
_FILES_TRIED = 3
"""The newest may still be written, and then cannot be read."""


class _OneTry(Coverage):
    """Stops at the first failure, where watching would dial again."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, None)
        self.stopping, self.why = threading.Event(), f"no frame came within {_LONGEST_WAIT} s"

    def lost(self, reason: str) -> None:
        self.why = reason
        self.stopping.set()

    def watched(self, moment: float, longest_step: float = 0) -> None:
        """One picture is not watching."""


def take_snapshot(project: Project, name: str) -> None:
    """It becomes the camera's still."""
    if name not in project.inputs.cameras or not project.inputs.cameras[name].source:
        raise RorError("There is no source to take a picture from. Give one, and save it.")
    (source,) = sources_of([name], project.inputs.cameras, project.root)
    place = source.place
    image = _from_folder(project, name, place) if isinstance(place, Path) else _from_stream(source)
    write_bytes(still_path(project.root, name), jpeg(image, STILL_SIZE))


def _from_stream(source: Source) -> Image:
    attempt = _OneTry(source)
    patience = threading.Timer(_LONGEST_WAIT, attempt.stopping.set)
    patience.daemon = True
    patience.start()
    try:
        for frame in filter(None, StreamFeed(str(source.place), attempt, attempt.stopping).frames(lambda time: True)):
            return frame.image
    finally:
        attempt.stopping.set()
        patience.cancel()
    raise RorError(f"No picture could be taken, as {attempt.why}.")


def _from_folder(project: Project, name: str, folder: Path) -> Image:
    cameras = Cameras.of(project)
    files = Listing(folder, project.own_paths, lambda path: cameras.id_of(path) == name).files()
    for path in sorted(files, key=lambda path: -files[path].modified)[:_FILES_TRIED]:
        with suppress(RorError):
            video = probe(folder / path)
            (image,) = stream_images(video, [0], *fit(video.width, video.height, STILL_SIZE))
            return image
    raise RorError(f"No picture could be taken, as {folder} has no video of this camera that can be read.")
