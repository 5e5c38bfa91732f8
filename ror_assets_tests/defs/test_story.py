"""A model that contradicts itself, from the questions to the submission."""

import pandas as pd

from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.projects import table
from ror_assets_tests.scripted import ScriptedModel

ASKED = [
    ("stops", "bcq", "Does the van stop?", "No"),
    ("turns", "bcq", "Does the van turn?", "Yes"),
    ("why", "bcq_openended", "Does the van stop?", "No. It drives on."),
    ("what", "open_qa", "What does the van do?", "It drives on."),
]


def reply(clip, request):
    knows = "- Does the van stop? No" in request.prompt
    if "What does" in request.prompt.splitlines()[-1]:
        return "It drives on." if knows else "It stops."
    return ("No. It drives on." if knows else "Yes. It stops.") if "explanation" in request.prompt else "Yes"


def pick(clip, choice):
    yes = 0.9 if "turn?" in choice.prompt else 0.6 if "explanation" in choice.prompt else 0.55
    return yes, 1 - yes


class Contrary(ScriptedModels):
    def backend(self, settings, adapter):
        return ScriptedModel(reply, pick)


def test_each_step_that_gains_on_validation_reaches_the_submission(start, make, sample):
    steps = {"structure": True, "second_pass": True}
    settings = {
        "observer": False,
        "audit": {"against_facts": False},
        "traces": {"style": "whole", "sees": "frames", "check_truth": False},
        "specialists": {"reason": False, "recite": {"sees": "frames"}},
        "judge": {"policy": "routing", "favourite": None},
    }
    folder = start(3, annotations="train.csv", test="test.csv", grounding=steps, **settings)
    videos = sorted(path.relative_to(sample.videos).as_posix() for path in sample.videos.rglob("*.mp4"))
    columns = ["video_id", "item_index", "task", "question", "answer"]
    rows = pd.DataFrame([(video, *one) for video in videos for one in ASKED], columns=columns)
    rows[: -len(ASKED)].drop(columns="item_index").to_csv(folder / "train.csv", index=False)
    rows[-len(ASKED) :].drop(columns="answer").to_csv(folder / "test.csv", index=False)

    make(folder, "judged_submission", models=Contrary)
    submitted = pd.read_csv(folder / "out" / "submission.csv")
    assert dict(submitted.values) == {name: answer for name, _, _, answer in ASKED}
    gains = table(folder, "edit_trials").set_index("edit").gain
    assert gains["settle"] == 0 < min(gains["structure"], gains["second_pass"])
