import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from ror_assets.incidents.desk.app import create_app
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.perception.records import Course, Moment, Waypoint
from ror_assets.web.server import listen
from ror_assets_tests.incidents.desk.served import MARKUP, SPOTTER
from ror_assets_tests.incidents.log.logged import clip, event, hazard, run

PATIENCE = 60_000


def course(*places):
    return Course(tuple(Waypoint(7 + step / 2, x, y, 0.1, 0.1) for step, (x, y) in enumerate(places)))


@pytest.fixture
def log(tmp_path):
    """A likely crash in a long AVI, a less likely one, a hazard, and a calm clip."""
    log = IncidentLog(tmp_path / "project")
    north = clip(tmp_path / "north" / "2026-03-14_0800.avi", seconds=20, codec="mpeg4")
    south = clip(tmp_path / "south" / "2026-03-15_0900.mp4", seed=1)
    calm = clip(tmp_path / "south" / "calm.mp4", seed=2)
    courses = (course((0.05, 0.5), (0.25, 0.75)), course((0.9, 0.8), (0.3, 0.75)))
    crash = event(north, 8.0, 0.95, courses=courses, collision_type="side", light="night")
    events = [crash, event(south, 2.5, 0.6, text=MARKUP), hazard(south, 0.5)]
    run(log, [north, south, calm], events, [Moment(north.video_id, 8.0, 0.25, 0.75, "fixed", (), 0.95)])
    return log


@pytest.fixture
def port(log):
    """Of a desk that runs in this process."""
    config = uvicorn.Config(create_app(log, lambda: SPOTTER), log_level="warning", lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def sit(browser):
    pages, errors = [], []

    def sit_down(port, name, width=1280, address=""):
        # Far from the cameras and from this machine, so that a time shown in the browser's zone would be wrong.
        context = browser.new_context(viewport={"width": width, "height": 760}, timezone_id="Asia/Tokyo")
        pages.append(page := context.new_page())
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://127.0.0.1:{port}/{address}")
        page.get_by_label("Your name", exact=True).wait_for()
        page.keyboard.type(f"{name}\n")
        return page

    expect.set_options(timeout=PATIENCE)
    yield sit_down
    expect.set_options(timeout=None)
    for page in pages:
        page.context.close()
    assert errors == []
