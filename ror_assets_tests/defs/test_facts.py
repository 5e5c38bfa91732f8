"""Facts on their way through the graph and into a registered system, on scripted models."""

from dataclasses import replace

from ror_assets.dataset.canonical import canonicalise
from ror_assets.defs.build import declare
from ror_assets.project.config import load_project
from ror_assets.reasoning.system import answer_with
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.registry.systems import Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.projects import configure, table


def test_each_role_sees_the_same_in_training_and_in_use_and_the_system_measures_a_new_video(start, make, sample):
    taught, shown = {}, {}

    class Recording(ScriptedModels):
        def train(self, lessons, validation, model, settings, folder):
            taught[folder.name] = {(one.clip.shows_frames, "daytime" in one.clip.facts) for one in lessons}
            return super().train(lessons, validation, model, settings, folder)

        def backend(self, settings, adapter):
            model = super().backend(settings, adapter)
            generate = model.generate

            def recorded(batches):
                batches = list(batches)
                views = {(one.clip.shows_frames, "daytime" in one.clip.facts) for one in batches}
                shown.setdefault(adapter and adapter.parent.name, set()).update(views)
                return generate(batches)

            model.generate = recorded
            return model

    folder = start(3, ("bcq",))
    make(folder, "registered_system", models=Recording)
    assert taught == {"reason_adapter": {(True, True)}, "recite_adapter": {(False, True)}}
    assert shown == taught | {None: {(True, True)}}
    assert {"observe", "combined", "judged", "blind"} <= set(table(folder, "scores").system)

    project, shown = load_project(folder), {}
    with Registry(project.mlflow) as registry:
        bundle = fetch_system(registry, Registered(project.recipe.promotion.name, 1), project)
    models, video = Recording(project=project), probe(sample.incidents / "0.mp4")
    asked = canonicalise([typed_question(video.video_id, "Is the weather clear?")], {})
    clips = {video.video_id: Clip(video, project.recipe.frames)}
    scripted = {"similarity": models.scorer(), "open_with": models.open, "senses": models}
    _, candidates = answer_with(bundle.manifest.system, bundle.folder, project.stores, asked, clips, **scripted)
    assert shown == taught
    assert [one.answer for one in candidates if one.system == "observe"] == ["Yes"]


def test_a_registered_system_lets_a_guess_yield_to_a_rival_unless_validation_favoured_guesses(start, make, sample):
    folder = start(3, ("bcq",), judge={"policy": "checked", "favourite": "observe"})
    make(folder, "registered_system")
    project = load_project(folder)
    with Registry(project.mlflow) as registry:
        bundle = fetch_system(registry, Registered(project.recipe.promotion.name, 1), project)
    models, video = ScriptedModels(project=project), probe(sample.incidents / "0.mp4")
    questions = ("Is the weather clear?", "Is the driver singing?")
    asked = canonicalise([typed_question(video.video_id, question) for question in questions], {})
    clips = {video.video_id: Clip(video, project.recipe.frames)}

    def picks(system):
        scripted = {"similarity": models.scorer(), "open_with": models.open, "senses": models}
        verdicts, _ = answer_with(system, bundle.folder, project.stores, asked, clips, **scripted)
        by_item = {one.item_id: (one.winner, one.ground) for one in verdicts}
        return [by_item[item.item_id] for item in asked]

    system = bundle.manifest.system
    measured, guessed = picks(system)
    # The observer's one guess on validation was right, and its rival wrong.
    assert (measured[0], guessed) == ("observe", ("observe", "routing"))
    yielding = system.model_copy(update={"calibration": replace(system.calibration, guesses_yield=True)})
    assert picks(yielding) == [measured, ("reason", "expected_guessed")]


def test_an_edit_that_harms_validation_reaches_neither_the_submission_nor_the_system(start, make, monkeypatch):
    monkeypatch.setattr("ror_assets.video.overlay.stored_place", lambda video, folder: "Elm Rd")

    class ShortIsBetter(ScriptedModels):
        def scorer(self):
            scorer = super().scorer()
            scorer.f1 = lambda candidates, references: [1 / (1 + len(one)) for one in candidates]
            return scorer

    folder = start(3, ("scene_description",), grounding={"place_names": True, "validate_edits": False})
    make(folder, "final_verdicts", models=ShortIsBetter)
    assert table(folder, "final_verdicts").answer.str.contains("Elm Rd").all()
    make(configure(folder, grounding={"validate_edits": True}), "registered_system", models=ShortIsBetter)
    assert not table(folder, "final_verdicts").answer.str.contains("Elm Rd").any()
    project = load_project(folder)
    with Registry(project.mlflow) as registry:
        bundle = fetch_system(registry, Registered(project.recipe.promotion.name, 1), project)
    assert not bundle.manifest.system.grounding.place_names


def test_the_paper_recipe_measures_nothing_until_one_line_asks_for_it(sample, tmp_path):
    def behind(asset, **settings):
        inputs = {"annotations": str(sample.annotations), "videos": str(sample.videos)}
        folder = configure(tmp_path, recipe="paper", **inputs, **settings)
        return {node.name for node in declare(load_project(folder)).graph.upstream([asset])}

    assert "video_facts" not in behind("registered_system")
    assert "video_facts" in behind("recite_adapter", specialists={"recite": {"sees": "both"}})
    assert "video_facts" not in behind("reason_adapter")
