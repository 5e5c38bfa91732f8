"""A specialist of a new kind, prompts of one's own, and variants, on the real graph with scripted models."""

import pytest

import ror_assets
from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.project.stores import Stores
from ror_assets.reasoning.specialists.own import read_own
from ror_assets.reasoning.system import answer_by, stages_of
from ror_assets.registry.systems import Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import configure
from ror_assets_tests.scripted import make_item

# Laid on twice: once to drop the fixture's settings for `reason`, and once to switch it off.
ONLY_RECITE = {"specialists": {"reason": False}}
PARROT = """
from pathlib import Path

import ror_assets as ror


class Parrot(ror.Specialist):
    longest: str = ""

    def fit(self, training, kit):
        (kit.folder / "parrot.txt").write_text(str(len(training.items)))
        return self.model_copy(update={"longest": max((item.answer for item in training.items), key=len)})

    def answer(self, subsets, kit):
        text = f"{self.longest} ({(kit.folder / 'parrot.txt').read_text()})"
        return [
            ror.Candidate(self.name, subset, item.item_id, item.video_id, item.task, text)
            for subset, items in subsets.items()
            for item in items
            if item.task == "open_qa"
        ]

    @property
    def files(self):
        return (Path("parrot.txt"),)
"""


def registered(folder):
    project = load_project(folder)
    with Registry(project.mlflow) as registry:
        return fetch_system(registry, Registered(project.recipe.promotion.name, 1), project)


def test_a_specialist_of_a_new_kind_takes_one_file_and_travels_with_the_system(start, make, tmp_path):
    settings = {"own_specialists": {"parrot": "parrot.py"}, "judge": {"policy": "only_parrot"}}
    folder = configure(start(3, ("open_qa",), **ONLY_RECITE), **ONLY_RECITE, **settings)
    (folder / "parrot.py").write_text(PARROT)
    assert {"parrot_fit", "parrot_candidates", "run_report", "registered_system"} <= make(folder)
    project = ror_assets.open_project(folder)
    taught = project.table("training_items").answer
    expected = f"{max(taught, key=len)} ({len(taught)})"
    assert set(project.table("final_verdicts").answer) == {expected}
    assert "parrot" in set(project.table("scoreboard").system)

    bundle = registered(folder)
    for name in ("parrot.py", "parrot.txt"):
        (folder / name).unlink()
    system = bundle.manifest.system
    stages = stages_of(system, bundle.folder, Stores(tmp_path), {}, Overlap())
    (verdict,), _ = answer_by(system, stages, {"submission": [make_item("open_qa")]}, only=["parrot"])
    assert (verdict.winner, verdict.answer) == ("parrot", expected)


@pytest.mark.parametrize(
    ("code", "message"),
    [("x = 1", "must define one subclass"), ("\n1 / 0", "line 2"), (PARROT.replace(' = ""', ""), "needs a default")],
)
def test_a_file_that_is_no_specialist_is_refused(code, message, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(RorError, match=message):
        read_own("mine", tmp_path / "mine.py")


def test_prompts_are_alike_in_training_and_in_use_and_only_other_prompts_need_another_adapter(start, make):
    taught, asked = {}, []

    class Noting(ScriptedModels):
        def train(self, lessons, validation, model, settings, folder):
            taught[folder.name] = {(model.system, one.prompt[:6]) for lesson in lessons for one in lesson.targets}
            return super().train(lessons, validation, model, settings, folder)

        def backend(self, settings, adapter):
            asked.append(
                (adapter and adapter.parent.name, settings.system, model := super().backend(settings, adapter))
            )
            return model

    folder = configure(start(3, ("open_qa",), **ONLY_RECITE), **ONLY_RECITE, prompts="mine", variants="sweep.yaml")
    (folder / "mine").mkdir()
    (folder / "mine/system.txt").write_text("You watch traffic.")
    (folder / "mine/open_qa.txt").write_text("Briefly: {{ prompt }}")
    (folder / "sweep.yaml").write_text(
        "specialist: recite\nvariants:\n  few: {frames.count: 1}\n  bare: {prompts: null}\n"
    )
    make(folder, models=Noting)

    assert taught.keys() == {"recite_adapter", "bare_adapter"}
    assert taught["recite_adapter"] == {("You watch traffic.", "Briefl")}
    used = [(system, batch) for name, system, model in asked if name == "recite_adapter" for batch in model.batches]
    assert {(system, one.prompt[:6]) for system, batch in used for one in batch.requests} == taught["recite_adapter"]
    assert len({batch.clip.frames.count for _, batch in used}) == 2
    assert all(not system and opening != "Briefl" for system, opening in taught["bare_adapter"])

    project = ror_assets.open_project(folder)
    assert set(project.table("variant_scores").system) == {"recite", "few", "bare", "blind"}
    assert {path.name for path in (folder / "out/submissions").iterdir()} == {"few.csv", "bare.csv"}
    assert not {"few", "bare"} & set(project.table("routes").system)
    assert registered(folder).manifest.system.specialists[0].prompts.system == "You watch traffic."
