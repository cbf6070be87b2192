"""Whether two models differ, judged on the same drivers.

Drivers differ far more than models do, so each driver's frames are compared between the two. The doubt about the
difference has two sources, which are added: which drivers were tested, and which seeds were trained.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from vitdd.evaluation.intervals import driver_totals, pooled_scores
from vitdd.evaluation.predictions import Predictions

SCORES = ("balanced_accuracy", "accuracy", "nll")


@dataclass(frozen=True)
class Difference:
    """`b` less `a`, its 95% interval, and the two-sided chance of one so large if there were none."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p: float


def paired_differences(a: list[Predictions], b: list[Predictions], same_seeds: bool = False) -> dict[str, Difference]:
    """Each side has a run for each seed. All must cover the same frames, of at least two named drivers.

    Runs under one seed share their batches and much of their luck. With `same_seeds`, in one order, they are paired.
    """
    (a_whole, a_left_out), (b_whole, b_left_out) = _jackknife(a), _jackknife(b)
    differences = {}
    for name in SCORES:
        left_out = b_left_out[name].mean(0) - a_left_out[name].mean(0)
        # Each source's variance, and its degrees of freedom.
        sources = [((len(left_out) - 1) * float(left_out.var()), len(left_out) - 1)]
        by_seed = [b_whole[name] - a_whole[name]] if same_seeds else [a_whole[name], b_whole[name]]
        for seeds in by_seed:
            if len(seeds) > 1:
                sources.append((float(seeds.var(ddof=1)) / len(seeds), len(seeds) - 1))
        differences[name] = _test(float(a_whole[name].mean()), float(b_whole[name].mean()), sources)
    return differences


def _jackknife(runs: list[Predictions]) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Each score for each run, (seeds,), and the same with each driver left out, (seeds, drivers)."""
    totals = [driver_totals(run.probabilities, run.labels, run.rows["driver"].to_numpy()) for run in runs]
    whole = [pooled_scores(each.sum(1, keepdims=True)) for each in totals]
    left_out = [pooled_scores(each.sum(1, keepdims=True) - each) for each in totals]
    return (
        {name: np.concatenate([scores[name] for scores in whole]) for name in SCORES},
        {name: np.stack([scores[name] for scores in left_out]) for name in SCORES},
    )


def _test(a: float, b: float, sources: list[tuple[float, int]]) -> Difference:
    difference, variance = b - a, sum(part for part, _ in sources)
    if variance < 1e-20:  # Every driver and seed gives the very same difference.
        drivers = sources[0][1] + 1
        chance = 1.0 if abs(difference) < 1e-12 else 2 / 2**drivers  # That all lean the same way.
        return Difference(a, b, difference, difference, difference, chance)
    freedom = variance**2 / sum(part**2 / count for part, count in sources)  # Satterthwaite's.
    error = math.sqrt(variance)
    margin = float(stdtrit(freedom, 0.975)) * error
    p = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Difference(a, b, difference, difference - margin, difference + margin, p)
