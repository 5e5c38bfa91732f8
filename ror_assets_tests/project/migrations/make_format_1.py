"""Made format_1.tar.xz: a small project as the first release left it, with a champion, reports and votes.

Run it from a checkout of that release (commit 2e410e5): `PYTHONPATH=. python PATH/make_format_1.py EMPTY_FOLDER`.
The stores' keys are the real ones. Only the weights are left out, so replies and trainings are scripted.
"""

import json
import re
import shutil
import sys
import tarfile
import zlib
from pathlib import Path

from ror_assets.answering.system import ask
from ror_assets.defs.steps import loading
from ror_assets.training import trainer
from ror_assets.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, write_record

from ror_assets.defs.launch import bring_up_to_date, default_assets, promote_system
from ror_assets.project.config import load_project
from ror_assets.registry.systems import fetch_champion
from ror_assets.review.app import open_ballot
from ror_assets.review.studies import read_study
from ror_assets.sample.dataset import write_sample
from ror_assets.vlm.interface import Reply
from ror_assets.vlm.local import checkpoint
from ror_assets.vlm.local.model import LocalModel
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import configure

SENTENCES = (
    "Yes. A car drives through the junction and stops near the crossing.",
    "No. The road is dry, and two vehicles wait at the traffic light.",
    "A. A bus turns left at the junction while a pedestrian waits.",
)


def generate(self, batches):
    for batch in batches:
        seeds = (
            zlib.crc32(f"{self.identity}{batch.clip and batch.clip.key}{one.prompt}".encode()) for one in batch.requests
        )
        yield [Reply(SENTENCES[seed % len(SENTENCES)]) for seed in seeds]


def choose(self, batches):
    def pick(choice):
        lines = [re.search(rf"^{re.escape(option)}\. .*", choice.prompt, re.M) for option in choice.options]
        weights = [len(line[0]) ** 4 if line else 1 + place for place, line in enumerate(lines)]
        return tuple(weight / sum(weights) for weight in weights)

    for batch in batches:
        yield [pick(choice) for choice in batch.requests]


def train(job):
    figures = (1, 1, (Loss(1, 1.0),), (), 1.0, True)
    write_record(Adapter(job.path, job.model.name, job.recipe, job.data_digest, "5.0.0", *figures), job.path)
    for name in (CONFIG, WEIGHTS):
        (job.path / name).write_text(job.path.name)


checkpoint.version = lambda package: "5.0.0"
LocalModel.generate, LocalModel.choose, trainer._train = generate, choose, train
loading.BertScore = lambda *arguments: Overlap()

folder = Path(sys.argv[1]).resolve() / "project"
write_sample(folder, videos=4, test_videos=1, incident_videos=1)
for name, kind in (("vlm", "smolvlm"), ("text", "llama")):
    (folder / name).mkdir()
    (folder / name / "config.json").write_text(json.dumps({"model_type": kind}))
    (folder / name / "chat_template.jinja").write_text("{{ messages }}")
inputs = {"annotations": "train", "videos": "videos", "test": "test/test.json", "incident_videos": "incidents"}
models = {key: {"name": key.removesuffix("_4bit"), "device": "cpu"} for key in ("vlm", "vlm_4bit", "text")}
project = load_project(
    configure(folder, format=1, recipe="cpu", **inputs, models=models, grounding={"place_names": False})
)
bring_up_to_date(project, default_assets(project))
promote_system(project, True)
champion, video = fetch_champion(project), min((folder / "videos").rglob("*.mp4"))
(answer,) = ask(champion.manifest.system, champion.folder, project.stores, video, ["What is the main hazard?"])

rival = folder / "rival.csv"
rival.write_text(
    (folder / "out" / "submission.csv").read_text().replace("junction", "corner").replace("road", "street")
)
ballot = open_ballot(
    read_study([folder / "out" / "submission.csv", rival], project.inputs.test), folder / "videos", project.review
)
for token in list(ballot.pairs)[:2]:
    ballot.cast("rater", token, "A")
(folder / "asked.json").write_text(
    json.dumps({"video": str(video.relative_to(folder)), "question": answer.question, "answer": answer.answer})
)

# All of these are made again with no model.
for disposable in (".ror/dagster", "stores/frames", "stores/systems", "out/evidence"):
    shutil.rmtree(folder / disposable)
for page in ("out/report.html", "index.html"):
    (folder / page).unlink()
with tarfile.open(Path(__file__).with_name("format_1.tar.xz"), "w:xz") as archive:
    archive.add(folder, "project")
