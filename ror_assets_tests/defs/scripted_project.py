"""Runs the real graph on scripted models."""

import json
import re
from importlib.metadata import version

import dagster as dg

from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.resources import Models
from ror_assets.files import digest
from ror_assets.project.config import load_project
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, write_record
from ror_assets.vlm.interface import Reply
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes
from ror_assets_tests.scripted import ScriptedModel
from ror_assets_tests.scripted_reader import ScriptedReader


def scripted_backend(settings, adapter):
    words = f"Yes. A car stops, says {'a tuned model' if adapter else 'the base'}." if adapter else "No."

    def reply(clip, request):
        if adapter and '"start"' in request.prompt:
            return Reply('{"start": "00:01.00", "end": "00:02.00"}', thinking="It stops." * request.thinking)
        return Reply(words, thinking="It stops." * request.thinking)

    def pick(clip, choice):
        """The option with the longest line, wherever it stands. With no such lines, all alike."""
        lines = [re.search(rf"^{re.escape(option)}\. .*", choice.prompt, re.M) for option in choice.options]
        weights = [len(line[0]) ** 4 if line else 1 for line in lines]
        return tuple(weight / sum(weights) for weight in weights)

    return ScriptedModel(reply, pick, identity=words)


class ScriptedModels(Models):
    def backend(self, settings, adapter):
        return scripted_backend(settings, adapter)

    def train(self, lessons, validation, model, settings, folder):
        taught = digest([lesson.targets for lesson in lessons])
        adapter = Adapter(
            folder / taught[:8], "base", {}, taught, version("transformers"), 1, 1, (Loss(1, 1.0),), (), 1.0, True
        )
        write_record(adapter, adapter.path)
        for name in (CONFIG, WEIGHTS):
            (adapter.path / name).write_text(taught)
        return adapter

    def eyes(self, settings):
        return ScriptedEyes(self.project.stores)

    def scorer(self):
        return Overlap()

    def reader(self, settings):
        return ScriptedReader()


class Runner:
    """Keeps Dagster's records of each folder in memory, which is quicker."""

    def __init__(self):
        self.instances = {}

    def instance(self, folder):
        if folder not in self.instances:
            self.instances[folder] = dg.DagsterInstance.ephemeral()
        return self.instances[folder]

    def __call__(self, folder, *names, models=ScriptedModels):
        """The assets that had to be made."""
        return run_scripted(folder, *names, models=models, instance=self.instance(folder))


def run_scripted(folder, *names, models=ScriptedModels, instance=None):
    """The assets that had to be made."""
    project = load_project(folder)
    made = bring_up_to_date(project, names, {"models": models(project=project)}, instance)
    return {name for name, was_made in made.items() if was_made}


def write_annotations(sample, folder, videos, tasks=()):
    """Those of the sample's first videos, and of these tasks or all."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in sample.annotations.iterdir():
        content = json.loads(path.read_text())
        content["items"] = [item for item in content["items"] if int(item["video_id"][-7:-4]) <= videos]
        if path.stem in tasks or not tasks:
            (folder / path.name).write_text(json.dumps(content))
