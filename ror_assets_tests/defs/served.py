"""A project whose steps can run in other processes: a tiny model is trained, and a mock server answers for it."""

import os
import subprocess
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ror_assets.project.recipes import overlay
from ror_assets.sample.dataset import write_sample
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.projects import FRAMES_ONLY, annotated, configure, table

KEY_VARIABLE = "MOCK_KEY"
"""The mock takes any key, so a process can sign its requests with one."""
ROR = [sys.executable, "-m", "ror_assets"]


@dataclass
class Served:
    folder: Path
    before_reply: object = None
    settings: dict = field(default_factory=dict)

    def __enter__(self):
        from ror_assets_tests.tiny_models import tiny_smolvlm
        from ror_assets_tests.tiny_roberta import tiny_roberta

        self.server = MockServer(self._reply).__enter__()
        server = {"url": self.server.url, "kind": "vllm", "api_key_env": KEY_VARIABLE}
        self.settings = overlay(
            FRAMES_ONLY,
            {
                **annotated(write_sample(self.folder / "sample", videos=3, test_videos=3, incident_videos=0)),
                "models": {"vlm": {"name": str(tiny_smolvlm(self.folder / "model")), "server": server}},
                "specialists": {"reason": {"target": "answer"}, "recite": False},
                "scoring": tiny_roberta(self.folder / "roberta"),
            },
        )
        return self

    def __exit__(self, *_):
        self.server.__exit__()

    def _reply(self, call):
        """Differs by question, by video and by adapter, so that any mix-up shows."""
        if self.before_reply:
            self.before_reply(call)
        number = zlib.crc32(repr((call.prompt, call.images, call.body["model"].startswith("ror-"))).encode())
        return f"{('Yes', 'No', 'A', 'B')[number % 4]}. Van {number} stops."

    def project(self, name, **execution):
        return configure(self.folder / name, **self.settings, execution=execution)


def environment(key="run", **variables):
    return os.environ | {KEY_VARIABLE: key, "PYTHONPATH": os.pathsep.join(sys.path), **variables}


def submit(project, env):
    command = [*ROR, "run", "judged_submission", "-p", str(project), "--json"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600, check=False)


def assert_same_results(project, reference):
    submission = Path("out/submission.csv")
    assert (project / submission).read_bytes() == (reference / submission).read_bytes()
    assert pd.read_csv(project / submission).prediction.nunique() > 10
    for name in ("reason_candidates", "base_candidates", "validation_scores"):
        pd.testing.assert_frame_equal(table(project, name), table(reference, name))
