"""The paper's claims on TAR's own annotations, and what each step of the story gains.

    python -m benchmarks.tar_facts FOLDER [--subset validation]

FOLDER keeps the adapters, candidates and scores. Design on `validation`, and score the holdout once.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.harness import data_folder
from benchmarks.tar_facts.data import TASKS, load
from benchmarks.tar_facts.judging import CONTENDERS, judged, score_all_pairs, scores_of, story_of
from benchmarks.tar_facts.specialists import candidates, kit_for
from ror_assets.cli.output import gap_cells, print_table
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.reasoning.story.telling import STEPS
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import compare
from ror_assets.scoring.tar import oracle_scores

Scores = Sequence[ItemScore]
_HEARD = (*CONTENDERS, BLIND)
_OPEN = ("bcq_openended", "open_qa")
_GAP = ("Gain", "95% interval", "p")


def _by_task(scores: Scores) -> list[float | None]:
    each = ([one.score or 0.0 for one in scores if one.task == task] for task in TASKS)
    return [fmean(its) if its else None for its in each]


def _mean(scores: Scores) -> float | None:
    means = _by_task(scores)
    return None if None in means else fmean(mean or 0.0 for mean in means)


def _gain(one: Scores, over: Scores, tasks: Sequence[str] = TASKS) -> tuple[str, str, str]:
    gap = compare(*([score for score in side if score.task in tasks] for side in (over, one)), 10_000, 0)
    return gap_cells(gap.difference, gap.low, gap.high, gap.p_value)


def _print_claims(scores: Mapping[str, Scores]) -> None:
    print_table(("System", *TASKS, "Mean"), [(name, *_by_task(its), _mean(its)) for name, its in scores.items()])
    best = max(_HEARD, key=lambda name: _mean(scores[name]) or 0.0)
    pairs = [
        *(("recite", other, _OPEN) for other in (BLIND, "reason")),
        ("reason", "recite", ("bcq",)),
        ("judged", best, TASKS),
    ]
    rows = [(f"{one} over {other}", ", ".join(on), *_gain(scores[one], scores[other], on)) for one, other, on in pairs]
    print_table(("Claim", "Tasks", *_GAP), rows)
    floor, reached, ceiling = (_mean(scores[name]) or 0.0 for name in (best, "judged", "oracle"))
    print(f"The judge recovers {(reached - floor) / (ceiling - floor):.0%} of the gap from {best} to the oracle.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--subset", choices=("validation", "holdout"), default="holdout")
    arguments, data = parser.parse_args(), load(data_folder())
    subset, kit = arguments.subset, kit_for(data, Stores(arguments.folder))
    subsets = {name: data.subsets[name] for name in ("validation", subset)}
    offered = [one for name in _HEARD for part in subsets for one in candidates(name, part, data, kit)]
    score_all_pairs(offered, subsets, kit)
    scores = {name: scores_of(name, subset, candidates(name, subset, data, kit), data, kit) for name in _HEARD}
    verdicts = [one for one in judged(offered, subsets, data, kit) if one.subset == subset]
    scores["judged"] = scores_of("judged", subset, verdicts, data, kit)
    scores["oracle"] = oracle_scores((one for its in scores.values() for one in its), _HEARD)
    _print_claims(scores)
    base = scores_of("base", subset, candidates("base", subset, data, kit), data, kit)
    row = ("base", *_by_task(base), *_gain(scores["recite"], base, _OPEN))
    print_table(("System", *TASKS, "recite's gain", *_GAP[1:]), [row])

    story, before = story_of(offered, data, kit), scores["judged"]
    for step in STEPS:
        told = story.tell(verdicts, GroundingSettings.model_validate({one: one == step for one in STEPS}))
        after = scores_of(step, subset, told, data, kit)
        changed = sum(old.answer != new.answer for old, new in zip(verdicts, told, strict=True))
        print_table(("Step", "Changed", *TASKS, *_GAP), [(step, changed, *_by_task(after), *_gain(after, before))])
        verdicts, before = told, after


if __name__ == "__main__":
    main()
