"""`ror watch` with a watcher that takes a white flash for a crash. As a script: FOLDER WEBHOOK SOURCE..."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ror_assets.incidents.live.sources import sources_of
from ror_assets.incidents.live.watching import Alerts, watch
from ror_assets.perception.records import Occurrence, Spot
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.recordings.runs import RATE, scene
from ror_assets_tests.video_files import write_video

KEYFRAMES = {"g": "5"}


def film(path, start, end, flashes=(), **settings):
    """A part of one long shot, whose top edge is white for a frame at each of these seconds."""
    frames = [scene(number) for number in range(round(start * RATE), round(end * RATE))]
    for second in (one for one in flashes if start <= one < end):
        frames[round((second - start) * RATE)][:4] = 255
    return write_video(path, frames, RATE, **{"options": KEYFRAMES} | settings)


def is_flash(image):
    return np.mean(image[:3]) > 200


class FlashWatcher:
    """Like the real one, it needs the seconds before and after a contact, and drops frames that it has seen."""

    def __init__(self, camera, memory):
        self.camera, self._first, self._last, self._flashes = camera, None, -1, []

    def wants(self, time):
        return time > self._last + 0.01

    def feed(self, frame):
        self._first, self._last = frame.time if self._first is None else self._first, frame.time
        self._flashes += [frame.time] * bool(is_flash(frame.image) and frame.time >= self._first + 0.5)
        settled = [time for time in self._flashes if time + 1 <= frame.time]
        self._flashes = self._flashes[len(settled) :]
        found = [Occurrence("vehicles collide", time - 0.5, time, time + 0.5, Spot(0.5, 0.5), 0.9) for time in settled]
        return [one for one in found if self.camera.wants(one)]

    def finish(self):
        self._first, self._flashes = None, []
        return []


def run(folder, webhook, given, stopping):
    project = load_project(folder)
    watch(project, sources_of(given, project.inputs.cameras, folder), lambda _: FlashWatcher, Alerts(webhook), stopping)


@contextmanager
def watching(folder, webhook, *given):
    stopping = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, folder, webhook, given, stopping)
        try:
            yield
        finally:
            stopping.set()
            running.result()


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2], sys.argv[3:], threading.Event())
