"""How far the observer beats the blind baseline on real video, from stored facts.

    python -m benchmarks.observing street-qa=street/tables/video_facts.parquet crashes=crash/tables/video_facts.parquet

Each table is a project's `video_facts` on that data. Videos are split as a project splits them, with 30% held out and
each camera in one split, under two seeds. No vision-language model is run. The crashes' yes-or-no questions are then
asked again in other words, which training never met.
"""

import argparse
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import get_args

from benchmarks.harness import data_folder
from benchmarks.reading import QUESTIONS
from ror_assets.cli.output import print_table
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import links_of
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import Item, RawItem, Split
from ror_assets.dataset.sheets import read_sheet
from ror_assets.dataset.splits import assign_splits
from ror_assets.perception.records import Fact
from ror_assets.project.settings.data import SplitSettings
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.reader import ModelReader
from ror_assets.reasoning.records import Subsets
from ror_assets.reasoning.specialists.blind import blind_candidates
from ror_assets.reasoning.specialists.observer.casebook import write_casebook
from ror_assets.reasoning.specialists.observer.specialist import observe
from ror_assets.scoring.bertscore import BertScore
from ror_assets.scoring.tar import score_answers, summarise
from ror_assets.tables import read_records
from ror_assets.video.probe import probe
from ror_assets.video.records import Video

DATA = {"street-qa": ("street-qa/train", "street-qa/videos"), "crashes": ("crashes/questions.csv", "crashes")}
SPLITS = SplitSettings(validation=0.1, holdout=0.3)

# Each with whether a crash makes the answer Yes.
REWORDINGS = {
    question: scenes[1] == "calm" for question, scenes in QUESTIONS["unseen"].items() if {"crash", "skid"} & set(scenes)
}


def reworded(items: Sequence[Item], crashes: Mapping[str, bool], durations: Mapping[str, float]) -> list[Item]:
    """Every rewording, for every video."""
    raw = [
        RawItem(
            f"{item.item_id}-{place}", item.video_id, "bcq", question, "Yes" if crashes[item.video_id] == yes else "No"
        )
        for item in items
        if item.task == "bcq"
        for place, (question, yes) in enumerate(REWORDINGS.items())
    ]
    return canonicalise(raw, durations)


def load(name: str) -> tuple[list[Item], dict[str, Video]]:
    annotations, folder = (data_folder() / part for part in DATA[name])
    raw = read_annotations(annotations)
    videos = {video_id: probe(folder / video_id, video_id) for video_id in sorted({item.video_id for item in raw})}
    return canonicalise(raw, {video_id: video.duration for video_id, video in videos.items()}), videos


def split(items: Sequence[Item], seed: int) -> dict[Split, list[Item]]:
    placed = assign_splits({item.video_id for item in items}, (), {}, (), SPLITS, seed, links_of(items, Inputs()))
    place = {one.video_id: one.split for one in placed}
    return {part: [item for item in items if place[item.video_id] == part] for part in get_args(Split)}


def measure(name: str, facts: Sequence[Fact], seeds: Sequence[int], stores: Stores) -> dict[str, dict[str, float]]:
    """By system, each metric's mean over the seeds."""
    (items, videos), settings = load(name), FactSettings()
    durations = {video_id: video.duration for video_id, video in videos.items()}
    checker = Checker(ModelReader(settings, stores), settings.sure)
    similarity = BertScore(stores.embeddings, ScoringSettings())
    labels = read_sheet(data_folder() / "crashes/labels.csv", ("video", "crash"))
    crashes = {row.cells["video"]: row.cells["crash"] == "1" for row in labels}
    runs: dict[str, list[dict[str, float]]] = {}
    for seed in seeds:
        parts = split(items, seed)
        train, holdout = parts["train"], parts["holdout"]
        casebook = write_casebook(train, facts, durations)
        sets = {"": holdout} | ({"reworded_": reworded(holdout, crashes, durations)} if name == "crashes" else {})
        metrics: dict[str, dict[str, float]] = {"blind": {}, "observe": {}}
        for prefix, asked in sets.items():
            subsets: Subsets = {"holdout": asked}
            candidates = [*blind_candidates(train, subsets), *observe(casebook, subsets, facts, durations, checker)]
            for system, its in metrics.items():
                answers = {one.item_id: one.answer for one in candidates if one.system == system}
                found = summarise(score_answers(system, "holdout", asked, answers, similarity))
                its |= {prefix + key: value for key, value in found.items() if not (prefix and key.endswith("mean"))}
        for system, its in metrics.items():
            runs.setdefault(system, []).append(its)
    return {system: {key: fmean(run[key] for run in its) for key in its[0]} for system, its in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", metavar="DATA=FACTS", help=f"DATA is one of: {', '.join(DATA)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--stores", type=Path, help="keep the text models' results here, for the next run")
    arguments = parser.parse_args()
    tables = {name: Path(path) for name, _, path in (table.partition("=") for table in arguments.tables)}
    if not all(name in DATA and path.is_file() for name, path in tables.items()):
        parser.error(f"give {' or '.join(DATA)}, then =, then the path of a video_facts table")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        stores = Stores(arguments.stores or Path(scratch))
        for name, path in tables.items():
            results[name] = found = measure(name, read_records(path, Fact), arguments.seeds, stores)
            rows = [(key, found["blind"][key], found["observe"][key]) for key in found["blind"]]
            print_table(("Metric", "blind", "observe"), rows, name)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
