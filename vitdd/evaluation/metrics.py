"""Scores from probabilities (frames, classes) and true class numbers."""

import numpy as np

ECE_BINS = 15
RESAMPLES = 2000


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits.astype(np.float64) - logits.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


def losses(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each frame's negative log-likelihood, clipped as Kaggle clips it."""
    return np.asarray(-np.log(probabilities[np.arange(len(labels)), labels].astype(np.float64).clip(1e-15, 1)))


def confusion(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    classes = probabilities.shape[1]
    return np.bincount(labels * classes + probabilities.argmax(1), minlength=classes**2).reshape(classes, classes)


def reliability(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames, mean confidence and accuracy in each non-empty confidence bin."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == labels
    bins = np.minimum((confidence * ECE_BINS).astype(int), ECE_BINS - 1)
    counts, confidences, rights = (np.bincount(bins, weights) for weights in (None, confidence, right))
    used = counts > 0
    return counts[used], confidences[used] / counts[used], rights[used] / counts[used]


def scores(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Balanced accuracy is the mean recall of the classes that occur."""
    matrix = confusion(probabilities, labels)
    present = matrix.sum(1) > 0
    counts, confidence, accuracy = reliability(probabilities, labels)
    return {
        "accuracy": float(matrix.trace() / len(labels)),
        "balanced_accuracy": float((matrix.diagonal()[present] / matrix.sum(1)[present]).mean()),
        "nll": float(losses(probabilities, labels).mean()),
        "ece": float(np.average(abs(confidence - accuracy), weights=counts)),
    }


def intervals(probabilities: np.ndarray, labels: np.ndarray, drivers: np.ndarray) -> dict[str, list[float]]:
    """95% intervals from resampling whole drivers, since one driver's frames are far from independent."""
    names, driver = np.unique(drivers, return_inverse=True)
    if len(names) < 2:
        return {}
    totals = np.zeros((3, len(names), probabilities.shape[1]))
    each = np.stack([np.ones(len(labels)), probabilities.argmax(1) == labels, losses(probabilities, labels)])
    for total, values in zip(totals, each, strict=True):
        np.add.at(total, (driver, labels), values)
    drawn = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    frames, right, loss = drawn @ totals
    samples = {
        "accuracy": right.sum(1) / frames.sum(1),
        "balanced_accuracy": (right / frames.clip(1)).sum(1) / (frames > 0).sum(1),
        "nll": loss.sum(1) / frames.sum(1),
    }
    return {name: np.quantile(values, [0.025, 0.975]).tolist() for name, values in samples.items()}


def rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in values.items()}
