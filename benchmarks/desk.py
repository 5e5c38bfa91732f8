"""`python -m benchmarks.desk`: the CPU time of the desk's requests on a log of 10,000 events in 1,000 recordings."""

import random
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from ror_assets.files import digest
from ror_assets.incidents.desk.app import create_app
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log.intake import Findings, take_in
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets.incidents.vocabulary import LABELS, SEVERITIES
from ror_assets.perception.records import Party
from ror_assets.video.records import Video


def fill(log: IncidentLog) -> None:
    """The videos do not exist, as no request that is timed opens one."""
    draw, videos, events = random.Random(0), [], []
    for number in range(1000):
        path = log.root / f"camera {number % 25}" / f"{date(2026, 1, 1) + timedelta(number // 25)}_0800.mp4"
        videos.append(video := Video(str(number), path, digest(number), 600, 15_000, 640, 360))
        for start in range(0, 600, 60):
            parties = tuple(Party(kind) for kind in draw.sample(["car", "bus", "lorry", "cyclist"], 2))
            what = (draw.choice(list(LABELS)), SEVERITIES[4], draw.random(), start, start + 1, start + 3, 0.5, 0.5)
            text = f"A {parties[0].kind} and a {parties[1].kind} collide in the middle of the picture."
            event = Event(video.video_id, video.digest, "accident", *what, "fixed", False, parties, text)
            events.append(event if draw.random() < 0.3 else replace(event, kind="hazard"))
    take_in(log, Findings(videos, [], events))


def timed(name: str, work: Callable[[], object], times: int = 5) -> None:
    taken = []
    for _ in range(times):
        started = time.process_time()
        work()
        taken.append(time.process_time() - started)
    print(f"{name:<56}{1000 * statistics.median(taken):>8.0f} CPU ms")


def main() -> None:
    with TemporaryDirectory() as folder:
        log = IncidentLog(Path(folder))
        timed("Logging the events", lambda: fill(log), 1)
        desk = TestClient(create_app(log, lambda: None), base_url="http://127.0.0.1")
        rows = desk.get("/api/events").json()["rows"]
        searches = ("events?status=new", "events?search=crash+truck&since=2026-01-10&party=bus")
        for path in ("desk", *searches, f"events/{rows[0]['event_id']}", "counts", "recordings"):
            timed(path, lambda path=path: desk.get(f"/api/{path}").raise_for_status())
        verdict = {"who": "benchmark", "revision": 1, "status": "confirmed"}
        timed("A verdict", lambda: desk.post(f"/api/events/{rows.pop()['event_id']}", json=verdict).raise_for_status())
        timed("Writing the files", lambda: write_outputs(log), 1)


if __name__ == "__main__":
    main()
