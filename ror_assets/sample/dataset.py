"""Writes the sample: drawn clips, TAR files about them, and reference incident reports."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ror_assets.dataset.items import RawItem
from ror_assets.dataset.tasks import TASKS
from ror_assets.files import seed_for, write_json
from ror_assets.incidents.captions.sheet import write_reports
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import ACCIDENT, HAZARD, NO_CRASH, NO_INCIDENT, OTHERS_CRASHES, UNKNOWN
from ror_assets.sample.defects import with_defect
from ror_assets.sample.drawing import write_scene
from ror_assets.sample.questions import items_about
from ror_assets.sample.scenes import RATE, Scene, invent_scene
from ror_assets.sample.story import sentence, tell


@dataclass(frozen=True)
class Sample:
    annotations: Path
    """A folder with one training file for each task."""
    test: Path
    videos: Path
    incidents: Path
    """A folder of clips to write incident reports on."""
    references: Path
    """The true incident reports, in the challenge's columns."""
    test_answers: Path
    """The test file with its answers, for `ror score`."""


def write_sample(
    folder: Path,
    seed: int = 0,
    videos: int = 8,
    test_videos: int = 2,
    incident_videos: int = 4,
    tasks: Collection[str] = tuple(TASKS),
) -> Sample:
    """The same seed gives the same files, and a larger count only adds to them."""
    sample = Sample(
        annotations=folder / "train",
        test=folder / "test" / "test.json",
        videos=folder / "videos",
        incidents=folder / "incidents",
        references=folder / "incident_references.csv",
        test_answers=folder / "test_answers.json",
    )

    def film(root: Path, name: str, number: int) -> tuple[Scene, random.Random]:
        chance = random.Random(seed_for("sample", seed, name))
        scene = invent_scene(number, chance)
        write_scene(root / name, scene)
        return scene, chance

    training: list[RawItem] = []
    for number in range(videos):
        video_id = f"junctions/junction{number + 1:03d}.mp4"
        training += with_defect(items_about(video_id, *film(sample.videos, video_id, number)), number)
    for task in tasks:
        rows = [_row(item) | {"reasoning": item.reasoning} for item in training if item.task == task]
        _write_tar(sample.annotations / f"{task}.json", task, rows)

    test: list[RawItem] = []
    for number in range(test_videos):
        video_id = f"unseen/unseen{number + 1:03d}.mp4"
        test += items_about(video_id, *film(sample.videos, video_id, number), test_wording=True)
    rows = [{"item_index": item.item_id, "task_type": item.task} | _row(item) for item in test if item.task in tasks]
    _write_tar(sample.test_answers, "test", rows)
    _write_tar(sample.test, "test", [row | {"answer": ""} for row in rows])

    scenes = [film(sample.incidents, f"{number}.mp4", number)[0] for number in range(incident_videos)]
    write_reports(sample.references, [_report(str(number), scene) for number, scene in enumerate(scenes)])
    return sample


def _row(item: RawItem) -> dict[str, str]:
    return {"video_id": item.video_id, "question": item.question, "answer": item.answer}


def _write_tar(path: Path, task: str, rows: Sequence[dict[str, str]]) -> None:
    metadata = {"type": "annotation", "task": task, "description": "Drawn junction clips. The places are invented."}
    write_json(path, {"format": "tao-vl-reason-v1.0", "metadata": metadata, "media_root": None, "items": rows})


def _report(video_id: str, scene: Scene) -> Report:
    story, quiet = tell(scene), scene.kind == "quiet"
    return Report(
        video_id=video_id,
        onset_frame=1 if quiet else round(story.window[0] * RATE) + 1,
        detection={"collision": ACCIDENT, "near_miss": HAZARD, "quiet": NO_INCIDENT}[scene.kind],
        severity=OTHERS_CRASHES[0] if scene.kind == "collision" else NO_CRASH,
        ego_involved=0,
        label=UNKNOWN if quiet else "vehicle drives into another vehicle",
        cyclists=0,
        animals=0,
        pedestrians=0,
        vehicles=0 if quiet else 2,
        caption_before=story.approach,
        reason=sentence(f"{story.cause}, and {story.effect}"),
    )
