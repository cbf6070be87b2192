"""95% intervals for a score on drivers that the model has yet to meet.

One driver's frames are far from independent, so the spread is taken between drivers, by leaving out each in turn.
There are few of them, so it is widened by Student's t. Accuracies get Korn and Graubard's interval: the exact
binomial one, for the number of independent frames that would give this spread.
"""

import math

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from vitdd.evaluation.metrics import correct, losses

# Bad drivers are rarer and further out than good ones, and a few test drivers often include none. So the bound
# on that side allows a smaller chance than 2.5%; with equal tails, simulated intervals cover only 92 to 95%.
WORSE_TAIL, BETTER_TAIL = 0.0125, 0.025


def intervals(
    probabilities: np.ndarray, labels: np.ndarray, drivers: np.ndarray, judged: np.ndarray | None = None
) -> dict[str, list[float]]:
    """Low and high for accuracy, balanced accuracy and NLL. Empty with fewer than two drivers."""
    totals = driver_totals(probabilities, labels, drivers, judged)
    count = totals.shape[1]
    if count < 2:
        return {}
    everyone = totals.sum(1, keepdims=True)
    all_but_one = pooled_scores(everyone - totals)
    result = {}
    for name, (score,) in pooled_scores(everyone).items():
        variance = (count - 1) * float(all_but_one[name].var())
        if name == "nll":
            result[name] = _loss_interval(score, variance, count)
        else:
            result[name] = _share_interval(score, variance, count, len(labels))
    return result


def driver_totals(
    probabilities: np.ndarray, labels: np.ndarray, drivers: np.ndarray, judged: np.ndarray | None = None
) -> np.ndarray:
    """(3, drivers, classes): the frames, the right answers and the loss."""
    names, driver = np.unique(drivers, return_inverse=True)
    totals = np.zeros((3, len(names), probabilities.shape[1]))
    each = (np.ones(len(labels)), correct(probabilities, labels, judged), losses(probabilities, labels))
    for total, values in zip(totals, each, strict=True):
        np.add.at(total, (driver, labels), values)
    return totals


def pooled_scores(totals: np.ndarray) -> dict[str, np.ndarray]:
    """From such totals for groups of drivers, each score for each group."""
    frames, right, loss = totals
    return {
        "accuracy": right.sum(1) / frames.sum(1),
        "balanced_accuracy": (right / frames.clip(1)).sum(1) / (frames > 0).sum(1),
        "nll": loss.sum(1) / frames.sum(1),
    }


def _share_interval(share: float, variance: float, drivers: int, frames: int) -> list[float]:
    independent = min(frames, share * (1 - share) / variance) if variance > 0 and 0 < share < 1 else frames

    def outcomes(tail: float) -> tuple[float, float]:
        count = independent * (ndtri(tail) / stdtrit(drivers - 1, tail)) ** 2
        return count * share, count * (1 - share)

    right, wrong = outcomes(WORSE_TAIL)
    low = betaincinv(right, wrong + 1, WORSE_TAIL) if right > 0 else 0
    right, wrong = outcomes(BETTER_TAIL)
    high = betaincinv(right + 1, wrong, 1 - BETTER_TAIL) if wrong > 0 else 1
    return [float(low), float(high)]


def _loss_interval(loss: float, variance: float, drivers: int) -> list[float]:
    """On a log scale, since a loss is positive and its outliers lie above."""
    if loss <= 0:
        return [0.0, 0.0]
    error = math.sqrt(variance) / loss
    low = loss * math.exp(error * stdtrit(drivers - 1, BETTER_TAIL))
    high = loss * math.exp(-error * stdtrit(drivers - 1, WORSE_TAIL / 2))  # A loss is more lopsided still.
    largest = -math.log(1e-15)
    return [float(low), float(min(high, largest))]
