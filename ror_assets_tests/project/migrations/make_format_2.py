"""Made format_2.tar.xz: a small project as the second release left it, with a champion, verdicts and votes.

Run it from a checkout of that release (commit 7518772): `PYTHONPATH=. python PATH/make_format_2.py EMPTY_FOLDER`.
The stores' keys are the real ones. Only the weights are left out, so replies and trainings are scripted.
"""

import json
import shutil
import sys
import tarfile
import zlib
from pathlib import Path

from ror_assets.training import trainer
from ror_assets.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, write_record

from ror_assets.defs import resources
from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.promoting import promote_system
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.config import load_project
from ror_assets.review.app import open_ballot
from ror_assets.review.studies import read_study
from ror_assets.sample.dataset import write_sample
from ror_assets.vlm.interface import Reply
from ror_assets.vlm.local import checkpoint
from ror_assets.vlm.local.model import LocalModel
from ror_assets_tests.defs.scripted_project import ScriptedModels, write_annotations
from ror_assets_tests.projects import configure

SENTENCES = ("Yes. A car drives through the junction.", "No. The road is dry.", "A. A bus turns left at the junction.")


def generate(self, batches):
    for batch in batches:
        seeds = (zlib.crc32(f"{self.identity}{batch.clip.key}{one.prompt}".encode()) for one in batch.requests)
        yield [Reply(SENTENCES[seed % len(SENTENCES)]) for seed in seeds]


def choose(self, batches):
    for batch in batches:
        yield [(1 / len(choice.options),) * len(choice.options) for choice in batch.requests]


def train(job):
    figures = (1, 1, (Loss(1, 1.0),), (), 1.0, True)
    write_record(Adapter(job.path, job.model.name, job.recipe, job.data_digest, "5.0.0", *figures), job.path)
    for name in (CONFIG, WEIGHTS):
        (job.path / name).write_text(job.path.name)


checkpoint.version = lambda package: "5.0.0"
LocalModel.generate, LocalModel.choose, trainer._train, trainer._damage = generate, choose, train, lambda path: None
for name in ("eyes", "scorer", "reader"):
    setattr(resources.Models, name, getattr(ScriptedModels, name))

folder = Path(sys.argv[1]).resolve() / "project"
sample = write_sample(folder, videos=3, test_videos=1, incident_videos=2)
write_annotations(sample, folder / "questions", 3, ("bcq", "mcq", "open_qa"))
shutil.rmtree(sample.annotations)
(folder / "vlm").mkdir()
(folder / "vlm" / "config.json").write_text(json.dumps({"model_type": "smolvlm"}))
(folder / "vlm" / "chat_template.jinja").write_text("{{ messages }}")
configure(
    folder,
    format=2,
    recipe="cpu",
    annotations="questions",
    videos="videos",
    test="test/test.json",
    incident_videos="incidents",
    models={key: {"name": "vlm", "device": "cpu"} for key in ("vlm", "vlm_4bit", "text")},
    specialists={"recite": {"sees": "frames"}},
    grounding={"place_names": False},
    incidents={"log": {"read_clocks": False}},
    scoring={"resamples": 200},
)
project = load_project(folder)
bring_up_to_date(project)
promote_system(project, True)

log = IncidentLog(folder)
with log.open() as transaction:
    (found, *_), calm = transaction.entries(), transaction.recordings()[-1]
edits.edit(log, found.event_id, found.revision, "reviewer", {"note": "Sent to the insurer"}, "signed off")
added = edits.add(log, calm.video.digest, "reviewer", {"contact": 0.5})
edits.edit(log, added.event_id, added.revision, "reviewer", status="dismissed")
bring_up_to_date(project)

submission, rival = folder / "out" / "submission.csv", folder / "rival.csv"
rival.write_text(submission.read_text().replace("junction", "corner").replace("road", "street").replace("car", "van"))
ballot = open_ballot(read_study([submission, rival], project.inputs.test), folder / "videos", project.review)
for token in list(ballot.pairs)[:2]:
    ballot.cast("rater", token, "A")

# All of these are made again with no model.
for disposable in (".ror/dagster", "stores/frames", "stores/systems", "stores/looks", "out/evidence"):
    shutil.rmtree(folder / disposable, ignore_errors=True)
for page in ("out/report.html", "index.html"):
    (folder / page).unlink()
with tarfile.open(Path(__file__).with_name("format_2.tar.xz"), "w:xz") as archive:
    archive.add(folder, "project")
