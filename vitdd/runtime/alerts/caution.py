"""The operating point of alerts: how many times likelier attentive driving is than the model has learned."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from vitdd.base.labels import SAFE
from vitdd.runtime.alerts.assembled import Drive, assemble
from vitdd.runtime.alerts.events import OK
from vitdd.runtime.alerts.policy import Policy
from vitdd.runtime.alerts.scoring import AlertScores
from vitdd.runtime.alerts.watch import Watch

# Beforehand, three quarters of the time on the road are taken to be attentive.
ATTENTIVE_ODDS = 3
# One false alert an hour is as bad as missing this share of the distractions.
FALSE_ALERT_COST = 0.03
# What it costs, with one validation driver, to leave the caution expected beforehand by a factor of e.
DOUBT = 0.2
FACTORS = [3 ** (step / 2) for step in range(-7, 5)]
# With fewer, the luck of the draw outweighs the difference between two cautions.
DRIVES = 720


def expected_caution(activities: Sequence[str]) -> float:
    """From the share of `safe` among the labels that a model learned from."""
    safe = activities.count(SAFE)
    return max(1, ATTENTIVE_ODDS * (len(activities) - safe) / safe) if safe else 1


def fit_caution(
    probabilities: np.ndarray, classes: list[str], activities: list[str], drivers: list[str | None], expected: float
) -> float:
    """The caution that costs least on drives assembled from these frames, (frames, classes).

    False alerts come from a few drivers, whom a small sample is likely to miss. So the fewer drivers there are,
    the nearer it stays to what was `expected`.
    """
    per_seed = len(list(assemble(activities, drivers, 0)))
    if not per_seed:
        return expected
    seeds = range(math.ceil(DRIVES / per_seed))
    drives = list(chain.from_iterable(assemble(activities, drivers, seed) for seed in seeds))
    verdicts = [dict(zip(classes, row, strict=True)) for row in probabilities.tolist()]

    def cost(caution: float) -> float:
        scores = _score(drives, verdicts, classes, caution)
        doubt = DOUBT * math.log(caution / expected) ** 2 / len(set(drivers))
        return 1 - scores.recall + FALSE_ALERT_COST * scores.false_per_hour + doubt

    return round(min(sorted({max(1, expected * factor) for factor in FACTORS}), key=cost), 2)


def _score(drives: list[Drive], verdicts: list[dict[str, float]], classes: list[str], caution: float) -> AlertScores:
    scores = AlertScores()
    for drive in drives:
        watch = Watch(Policy(), classes, caution)
        alerts = [alert for time, row in enumerate(drive.rows) for alert in watch.update(time, OK, verdicts[row])]
        scores.add(drive.truth, alerts, watch.counted)
    return scores
