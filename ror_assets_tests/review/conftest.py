from contextlib import ExitStack
from dataclasses import replace

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient

from ror_assets.incidents.captions.sheet import write_reports
from ror_assets.incidents.records import Report
from ror_assets.review.app import create_app, open_ballot
from ror_assets.review.studies import read_study

REPORT = Report("0", 6, 0, "0. No Crash", 0, "animal on the road", 0, 1, 0, 2, "The car drives on.", "")


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Thirteen one-second clips in MPEG-4 Part 2, as in the challenge, which browsers do not play."""
    folder = tmp_path_factory.mktemp("videos")
    for number in range(13):
        with av.open(str(folder / f"{number}.mp4"), "w") as container:
            stream = container.add_stream("mpeg4", 10, width=64, height=48)
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), number * 15, np.uint8), "rgb24")
            for step in range(10):
                frame.pts = step
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return folder


@pytest.fixture
def sheet(tmp_path):
    """Writes NAME.csv with one report for each reason, on the videos 0, 1, ..."""

    def write(name, reasons, video="{}"):
        path = tmp_path / f"{name}.csv"
        write_reports(path, [replace(REPORT, video_id=video.format(n), reason=r) for n, r in enumerate(reasons)])
        return path

    return write


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "review"


class Site(TestClient):
    def turn(self, rater, pair=None):
        return self.post("/api/turn", json={"rater": rater, "pair": pair}).json()

    def vote(self, rater, pair, side, **options):
        return self.post("/api/vote", json={"rater": rater, "pair": pair, "side": side}, **options)

    def rate(self, rater, score):
        """Vote on every pair for the text whose reason, or answer, scores higher. Returns the pairs shown."""
        shown, turn = [], self.turn(rater)
        while pair := turn["pair"]:
            shown.append(pair)
            a, b = (score(pair[side][0 if pair["question"] else 1]["value"]) for side in "ab")
            turn = self.vote(rater, pair["token"], "A" if a > b else "B" if b > a else "Tie").json()
        return shown


@pytest.fixture
def site(videos, folder):
    def start(*files, test=None, clips=videos):
        app = create_app(open_ballot(read_study(files, test), clips, folder))
        return sites.enter_context(Site(app, base_url="http://127.0.0.1:8765"))

    with ExitStack() as sites:
        yield start
