import shutil
from contextlib import closing

import pytest

from ror_assets.incidents.live import chores, folder, outbox, rtsp, watching
from ror_assets.incidents.log.store import IncidentLog
from ror_assets_tests.incidents.live.servers import Webhook, rtsp_server
from ror_assets_tests.projects import configure


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for module in (chores, folder, outbox):
        monkeypatch.setattr(module, "_LOOK_SECONDS", 0.1)
    monkeypatch.setattr(folder, "_WHOLE_AFTER", 0.3)
    monkeypatch.setattr(watching, "_REPORT_EVERY", 0.2)
    monkeypatch.setattr(rtsp, "_LONGEST_PAUSE", 0.5)
    monkeypatch.setattr(outbox, "_LONGEST_PAUSE", 0.2)


@pytest.fixture
def log(tmp_path):
    log = IncidentLog(configure(tmp_path / "project", recipe="cpu"))
    log.create()
    return log


@pytest.fixture
def webhook():
    with closing(Webhook()) as server:
        yield server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if not shutil.which("mediamtx"):
        pytest.skip("mediamtx is not on PATH. `.ci/run` installs it.")
    with rtsp_server(tmp_path_factory.mktemp("mediamtx")) as address:
        yield address
