import numpy as np
import pytest
from scipy.stats import t

from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import compare, rank


def scored(name, values):
    return [ItemScore(name, "holdout", str(n), f"{n}.mp4", "open_qa", float(value)) for n, value in enumerate(values)]


def test_among_equal_systems_the_best_is_seldom_called_clearly_ahead():
    dice, corrected, plain = np.random.default_rng(0), 0, 0
    for _ in range(100):
        systems = {name: scored(name, dice.uniform(size=30)) for name in "abcdef"}
        best, *rest = rank(systems, 200, 0)
        corrected += any(one.gap.verdict == "worse" for one in rest)
        plain += compare(systems[best.system], systems[rest[-1].system], 200, 0).verdict == "worse"
    assert corrected <= 8
    assert plain >= 25


def test_an_interval_widens_as_bonferroni_says():
    dice = np.random.default_rng(0)
    systems = {
        name: scored(name, dice.uniform(size=30) + lead) for lead, name in zip((0.3, 0, 0, 0), "abcd", strict=True)
    }
    best, second, *_ = rank(systems, 2000, 0)
    alone = compare(systems["a"], systems[second.system], 2000, 0)
    assert (best.system, best.gap, second.gap.verdict) == ("a", None, "worse")
    assert second.gap.noise_floor / alone.noise_floor == pytest.approx(t.ppf(0.025 / 6, 29) / t.ppf(0.025, 29))
