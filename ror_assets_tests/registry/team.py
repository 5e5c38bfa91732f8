"""Systems to promote. Each adapter is a file that lists the questions its system gets right."""

import json
from pathlib import Path

from ror_assets.files import digest
from ror_assets.project.config import create_project
from ror_assets.reasoning.records import Calibration, Route
from ror_assets.reasoning.specialists.models import Tuned
from ror_assets.reasoning.system import System
from ror_assets.registry.champions import champion_version
from ror_assets.registry.contest import Bench, challenge
from ror_assets.registry.systems import register_system
from ror_assets.scoring.tar import score_answers
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

VIDEOS = [f"clips/{number}.mp4" for number in range(16)]
ITEMS = [
    item
    for video in VIDEOS
    for item in (
        make_item("bcq", "Does a car stop?", "Yes", video),
        make_item("mcq", "What stops?", "A", video, ("A car", "A bus")),
        make_item("open_qa", "What happens?", "A car stops.", video),
    )
]
REPLIES = {"Does a car": ("No", "Yes"), "What stops": ("B", "A"), "What happens": ("Rain falls.", "A car stops.")}


def scripted_backend(settings, stores, adapter):
    skills = (adapter / "skills").read_text() if adapter else ""

    def reply(clip, request):
        return next(replies[start in skills] for start, replies in REPLIES.items() if start in request.prompt)

    def pick(clip, choice):
        return tuple(0.9 if option == reply(clip, choice) else 0.1 for option in choice.options)

    return ScriptedModel(reply, pick, identity=skills)


class Team:
    def __init__(self, folder, name):
        self.project = create_project(folder, "cpu", {"promotion": {"name": name}, "incidents": {"method": "captions"}})
        self.name = name

    def register(self, *skills, seen=(), metrics=None):
        recipe, adapter = self.project.recipe, Path("adapters") / digest(skills)[:8]
        (self.project.root / adapter).mkdir(parents=True, exist_ok=True)
        (self.project.root / adapter / "skills").write_text(json.dumps(skills))
        system = System(
            frames=recipe.frames,
            specialists=(
                Tuned(
                    name="recite",
                    model=recipe.models["vlm"],
                    frames=recipe.frames,
                    answering=recipe.answering,
                    target="answer",
                    adapter=adapter,
                ),
            ),
            judge_model=recipe.models["vlm"],
            judge=recipe.judge,
            routes=tuple(Route(task, 1, "recite", None) for task in ("bcq", "mcq", "open_qa")),
            calibration=Calibration(),
        )
        return register_system(self.registry, self.project, system, dict(seen), metrics or {}, {"recipe": "cpu"})

    @property
    def bench(self):
        return Bench(self.project, ITEMS, {video: make_clip(video) for video in VIDEOS}, Overlap())

    def challenge(self, *skills, seen=()):
        base = score_answers("base", "holdout", ITEMS, {}, Overlap())
        return challenge(self.registry, self.register(*skills, seen=seen), self.bench, base)

    @property
    def champion(self):
        return champion_version(self.registry, self.name)
