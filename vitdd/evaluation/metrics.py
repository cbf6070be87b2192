"""Scores from probabilities (frames, classes) and true class numbers (frames,).

`judged` is false for the frames that a deployed model refused. It gave no answer for them, so they are never right.
NLL and ECE rate the probabilities, which those frames have too.
"""

import numpy as np

ECE_BINS = 15


def softmax(logits: np.ndarray) -> np.ndarray:
    """In double precision, so that small probabilities do not round to zero."""
    powers = np.exp(logits.astype(np.float64) - logits.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


def correct(probabilities: np.ndarray, labels: np.ndarray, judged: np.ndarray | None = None) -> np.ndarray:
    """Whether each frame got the right answer."""
    right = probabilities.argmax(1) == labels
    return np.asarray(right if judged is None else right & judged)


def losses(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each frame's negative log-likelihood, clipped as Kaggle clips it."""
    chances = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return np.asarray(-np.log(chances.clip(1e-15, 1)))


def confusion(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    classes = probabilities.shape[1]
    return np.bincount(labels * classes + probabilities.argmax(1), minlength=classes**2).reshape(classes, classes)


def reliability(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames, mean confidence and accuracy in each non-empty confidence bin."""
    confidence, right = probabilities.max(1), correct(probabilities, labels)
    bins = np.minimum((confidence * ECE_BINS).astype(int), ECE_BINS - 1)
    counts, confidences, rights = (np.bincount(bins, weights) for weights in (None, confidence, right))
    used = counts > 0
    return counts[used], confidences[used] / counts[used], rights[used] / counts[used]


def balanced_mean(values: np.ndarray, labels: np.ndarray) -> float:
    """Of one value for each frame, with each class that occurs counting equally."""
    frames = np.bincount(labels)
    return float((np.bincount(labels, values)[frames > 0] / frames[frames > 0]).mean())


def accuracy_lost(before: np.ndarray, after: np.ndarray, labels: np.ndarray) -> float:
    """The fall in balanced accuracy, as far as the probabilities of the true classes bear it out.

    The least change tips a few close calls either way, and in a small set those would decide.
    """
    fewer_right = correct(before, labels).astype(float) - correct(after, labels)
    less_likely = (before - after)[np.arange(len(labels)), labels]
    return min(balanced_mean(fewer_right, labels), balanced_mean(less_likely, labels))


def scores(probabilities: np.ndarray, labels: np.ndarray, judged: np.ndarray | None = None) -> dict[str, float]:
    """Balanced accuracy is the mean recall of the classes that occur."""
    right = correct(probabilities, labels, judged)
    counts, confidence, accuracy = reliability(probabilities, labels)
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": balanced_mean(right, labels),
        "nll": float(losses(probabilities, labels).mean()),
        "ece": float(np.average(abs(confidence - accuracy), weights=counts)),
    }


def rounded(values: dict[str, float]) -> dict[str, float]:
    """For files that people read and git keeps."""
    return {name: round(value, 4) for name, value in values.items()}
