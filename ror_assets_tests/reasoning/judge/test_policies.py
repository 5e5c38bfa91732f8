"""The policies on simulated judges, with the paper's sizes: 70 videos a subset, seven open tasks, many flips."""

import random
from dataclasses import replace
from statistics import fmean

import duckdb
import pytest
from scipy.special import expit, logit

from ror_assets.dataset.tasks import TASKS
from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.reasoning.judge.bias import bias_report
from ror_assets.reasoning.judge.calibration import fit
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.reasoning.records import Hearing, Verdict
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import compare
from ror_assets.tables import read_records, write_records
from ror_assets_tests.reasoning.court import offer, shown, sit
from ror_assets_tests.scripted import make_item

SETTINGS = JudgeSettings(model="judge", policy="calibrated", routing="by_task")
OPEN_TASKS = [task for task in TASKS.values() if task.is_open]
OPENINGS = {"yes_no": "Yes. ", "letter": "A. ", None: ""}


class Simulation:
    """The judge's log-odds for the last candidate are `bias`, plus `signal` times its true lead, plus noise.

    Half of the noise is a misreading of the two answers, which swapping them does not cancel.
    """

    def __init__(self, seed, bias, signal, noise, videos=70, **settings):
        rng = random.Random(seed)
        subsets, candidates, self.scores, quality, impression = {}, [], [], {}, {}
        for subset in ("validation", "holdout"):
            subsets[subset] = [
                make_item(task.name, "What is there?", video_id=f"{subset}{video}")
                for video in range(videos)
                for task in OPEN_TASKS
            ]
            for item in subsets[subset]:
                for system, mean in (("recite", 0.50), ("reason", 0.45)):
                    text = f"{OPENINGS[TASKS[item.task].outcome]}{system} {item.item_id}"
                    quality[text] = rng.gauss(mean, 0.1)
                    impression[text] = signal * quality[text] + rng.gauss(0, noise / 2)
                    candidates.append(offer(system, item, text, subset))
                    self.scores.append(ItemScore(system, subset, item.item_id, item.video_id, item.task, quality[text]))
        self.last_won = []

        def pick(clip, choice):
            first, last = shown(choice)
            for_last = float(expit(bias + impression[last] - impression[first] + rng.gauss(0, noise * 0.5**0.5)))
            if "unless" not in choice.prompt:
                self.last_won.append(for_last > 0.5)
            return 1 - for_last, for_last

        routes = routing_table(self.scores, ["reason", "recite"], SETTINGS)
        self.session = sit(subsets, candidates, pick, routes, self.scores, **settings)
        self.scores += [
            ItemScore(one.policy, one.subset, one.item_id, one.video_id, one.task, quality[one.answer])
            for one in self.session.verdicts
        ]

    def holdout(self, system):
        return [score for score in self.scores if (score.system, score.subset) == (system, "holdout")]

    def mean(self, system):
        return fmean(score.score for score in self.holdout(system))

    def figures(self):
        report = bias_report(self.session.hearings, self.session.verdicts, self.scores)
        return {(figure.measure, figure.task, figure.subject): figure.value for figure in report}

    def overruled(self, policy):
        return [one for one in self.session.verdicts if one.policy == policy and one.winner != one.expected]


def papers_judge(seed):
    return Simulation(seed, bias=0.8, signal=6, noise=1)


@pytest.fixture(scope="module")
def biased():
    return papers_judge(0)


def test_the_report_recovers_the_papers_bias(biased):
    figures = biased.figures()
    assert figures["last_position_rate", "all", ""] == pytest.approx(fmean(biased.last_won))
    assert 0.65 < figures["last_position_rate", "all", ""] < 0.79
    swaps = zip(biased.last_won[::2], biased.last_won[1::2], strict=True)
    assert figures["swap_survival", "all", ""] == pytest.approx(fmean(one != other for one, other in swaps))


def test_the_report_sets_each_policy_against_the_oracle(biased):
    pairs = [(a.score, b.score) for a, b in zip(biased.holdout("recite"), biased.holdout("reason"), strict=True)]
    flips = fmean(reason > recite for recite, reason in pairs)
    gap = fmean(map(max, pairs)) - biased.mean("recite")
    figures = biased.figures()
    assert figures["flip_rate", "all", ""] == figures["oracle_share", "all", "reason"] == pytest.approx(flips)
    recovered = (biased.mean("calibrated") - biased.mean("recite")) / gap
    assert figures["oracle_gap_recovered", "all", "calibrated"] == pytest.approx(recovered)
    overruled = [one for one in biased.overruled("neutral") if one.subset == "holdout"]
    assert figures["neutral_share", "all", "reason"] == pytest.approx(len(overruled) / 490)


@pytest.mark.parametrize("seed", range(1, 4))
def test_calibrated_beats_winner_last_under_the_papers_bias(seed):
    run = papers_judge(seed)
    assert run.mean("calibrated") > run.mean("winner_last") > run.mean("routing")


@pytest.mark.parametrize("seed", range(5))
def test_a_judge_of_pure_noise_does_not_sink_calibrated(seed):
    run = Simulation(seed, bias=0.6, signal=0, noise=1, compare=("neutral",))
    calibrated, neutral = (compare(run.holdout("routing"), run.holdout(p), 2000, 0) for p in ("calibrated", "neutral"))
    assert calibrated.difference >= 0 or calibrated.p_value > 0.05
    assert neutral.difference < 0
    assert neutral.p_value < 0.05


@pytest.mark.parametrize("for_first", [0.66, 0.9, 1.0])
def test_position_alone_overrules_nothing(for_first):
    run = Simulation(0, bias=-logit(for_first), signal=0, noise=0, videos=8)
    assert run.overruled("neutral")
    assert run.overruled("winner_last") == run.overruled("calibrated") == []


def test_nothing_is_fitted_on_the_holdout(biased):
    hearings = [one if one.subset == "validation" else replace(one, opinions=()) for one in biased.session.hearings]
    scores = [one if one.subset == "validation" else replace(one, score=-one.score) for one in biased.scores]
    assert fit(hearings[::-1], scores, SETTINGS) == biased.session.calibration
    assert any(entry.margin is not None for entry in biased.session.calibration.margins)


def test_a_judge_that_is_always_wrong_falls_back_to_routing():
    run = Simulation(0, bias=0, signal=-20, noise=0, videos=20)
    assert [entry.margin for entry in run.session.calibration.margins] == [None] * 7
    assert {one.ground for one in run.session.verdicts if one.policy == "calibrated"} == {"routing"}


def test_hearings_survive_a_table(biased, tmp_path):
    write_records(tmp_path / "hearings.parquet", Hearing, biased.session.hearings)
    assert read_records(tmp_path / "hearings.parquet", Hearing) == biased.session.hearings


def test_the_queries_count_what_the_report_does(biased, tmp_path, request):
    write_records(tmp_path / "judge_verdicts.parquet", Verdict, biased.session.verdicts)
    write_records(tmp_path / "scores.parquet", ItemScore, [one for one in biased.scores if one.subset == "holdout"])
    with duckdb.connect() as database:
        for path in tmp_path.iterdir():
            database.read_parquet(str(path)).create_view(path.stem)
        database.execute("CREATE TABLE specialists AS SELECT unnest(['reason', 'recite']) AS name")
        flips, counts = (
            database.sql((request.config.rootpath / "dbt_like_sql" / f"{name}.sql").read_text()).df()
            for name in ("flips", "verdict_counts")
        )
    figures = biased.figures()
    assert len(flips) == 7
    for measure in ("flip_rate", "gain_per_flip"):
        assert list(flips[measure]) == pytest.approx([figures[measure, task, ""] for task in flips.task])
    calibrated = counts[counts.policy == "calibrated"]
    assert calibrated["items"].sum() == 980
    assert calibrated.against_expected.sum() == len(biased.overruled("calibrated"))
