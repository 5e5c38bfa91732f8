"""What a tuned specialist gains from facts: `recite` on frames alone, on facts alone and on both.

    python -m benchmarks.seeing street/tables/video_facts.parquet

Each is trained for two epochs on street-qa's yes-or-no and choice questions, with two frames and no quantisation, on
the first split of `benchmarks.observing`. The three then go before the `cpu` recipe's judge, beside the observer.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from benchmarks.observing import load, split
from ror_assets.cli.output import print_table
from ror_assets.dataset.items import Item, Split
from ror_assets.dataset.tasks import task_of
from ror_assets.perception.records import Fact
from ror_assets.project.recipes import load_recipe
from ror_assets.project.settings.answering import OBSERVE, ONLY
from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.reader import ModelReader
from ror_assets.reasoning.judge.bias import bias_report
from ror_assets.reasoning.judge.calibration import fit
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.reasoning.records import Candidate, Subsets, Verdict
from ror_assets.reasoning.specialists.blind import blind_candidates
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.specialists.observer.casebook import write_casebook
from ror_assets.reasoning.stages import Answerer, Stages
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.scoring.bertscore import BertScore
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.similarity import Similarity
from ror_assets.scoring.tar import oracle_scores, score_answers, summarise
from ror_assets.tables import read_records
from ror_assets.video.records import Clip
from ror_assets.vlm.backends import open_model

RECIPE = load_recipe("cpu")
MODEL, RECITE = RECIPE.models["vlm"], RECIPE.specialists["recite"]


def tuned(sees: Sees, stages: Stages, train: Sequence[Item], subsets: Subsets, scorer: Similarity) -> list[Candidate]:
    lessons, training = (
        lessons_for(RECITE, train, {}, stages.seen(sees)),
        RECITE.training.model_copy(update={"epochs": 2}),
    )
    adapter = train_adapter(lessons, [], MODEL, training, stages.stores, stages.stores.root / "adapters", RECIPE.seed)
    return stages.candidates(Answerer(sees, "answer", MODEL, adapter.path, sees=sees), subsets, scorer)


def scored(offers: Sequence[Candidate | Verdict], subsets: Subsets, scorer: Similarity) -> list[ItemScore]:
    answers: dict[str, dict[str, str]] = {}
    for one in offers:
        answers.setdefault(one.system if isinstance(one, Candidate) else one.policy, {})[one.item_id] = one.answer
    return [
        score
        for system, given in answers.items()
        for subset, items in subsets.items()
        for score in score_answers(system, subset, items, given, scorer)
    ]


def compare(stages: Stages, parts: Mapping[Split, list[Item]]) -> None:
    train, scorer = parts["train"], BertScore(stages.stores.embeddings, RECIPE.scoring)
    subsets: Subsets = {"validation": parts["validation"], "holdout": parts["holdout"]}
    candidates = [one for sees in get_args(Sees) for one in tuned(sees, stages, train, subsets, scorer)]
    durations = {video_id: clip.video.duration for video_id, clip in stages.clips.items()}
    candidates += stages.observations(write_casebook(train, stages.facts(), durations), subsets)
    scores, names = (
        scored([*candidates, *blind_candidates(train, subsets)], subsets, scorer),
        [*get_args(Sees), OBSERVE],
    )
    hearings = stages.hearings(MODEL, subsets, candidates, routing_table(scores, names, RECIPE.judge))
    verdicts = stages.verdicts(subsets, candidates, hearings, fit(hearings, scores, RECIPE.judge))
    scores += scored([one for one in verdicts if not one.policy.startswith(ONLY)], subsets, scorer)
    holdout = [one for one in (*scores, *oracle_scores(scores, names)) if one.subset == "holdout"]
    systems = {one.system: summarise(its for its in holdout if its.system == one.system) for one in holdout}
    rows = [(system, its["bcq_accuracy"], its["mcq_accuracy"]) for system, its in systems.items()]
    print_table(("System", "Yes or no", "Choice"), rows, "Holdout")
    for figure in bias_report(hearings, verdicts, scores):
        if (figure.measure, figure.task) == ("oracle_gap_recovered", "all"):
            print(f"Share of the oracle's lead over routing that `{figure.subject}` recovers: {figure.value}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("facts", type=Path, help="the video_facts table of a project on street-qa")
    parser.add_argument("--stores", type=Path, help="keep the adapters and replies here, for the next run")
    arguments, (items, videos) = parser.parse_args(), load("street-qa")
    clips = {video_id: Clip(video, FrameSettings(count=2, size=512)) for video_id, video in videos.items()}
    with tempfile.TemporaryDirectory() as scratch:
        stores = Stores(arguments.stores or Path(scratch))
        checker = Checker(ModelReader(RECIPE.facts, stores), RECIPE.facts.sure)
        facts = partial(read_records, arguments.facts, Fact)
        stages = Stages(
            RECIPE, clips, stores, lambda model, adapter: open_model(model, stores, adapter), facts, checker
        )
        compare(stages, split([item for item in items if task_of(item).is_choice], seed=0))


if __name__ == "__main__":
    main()
