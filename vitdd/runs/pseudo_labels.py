"""The teacher's verdict on each driver's face."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from vitdd.base import paths
from vitdd.base.labels import EMOTION_LABELS, EMOTIONS
from vitdd.evaluation import metrics
from vitdd.store.config import Prior
from vitdd.store.manifests import class_numbers, read_manifest
from vitdd.store.pixels import Store
from vitdd.store.pseudo_labels import CHANCES
from vitdd.training.config import Compute


def pseudo_labels(frames: Store, faces: Store, prior: Prior, compute: Compute) -> tuple[pl.DataFrame, str | None]:
    """A row for each frame, and the teacher's backbone. Without a teacher, a face has no emotion."""
    keys, backbone = frames.table["key"], None
    found_faces = faces.lookup(keys).drop("key", "path", "row")
    found = found_faces["face_score"].is_not_null().to_numpy()
    chances = np.zeros((len(keys), len(EMOTION_LABELS)), np.float32)
    chances[~found, -1] = 1
    if (paths.TEACHER / paths.WEIGHTS).exists():
        even, backbone = _ask_teacher(faces, keys.filter(found), compute)
        chances[found, : len(EMOTIONS)] = with_prior(even, prior)

    emotion = pl.Series(EMOTION_LABELS).gather(chances.argmax(1))
    labels = pl.DataFrame(
        {
            "emotion": emotion,
            "emotion_confidence": chances.max(1),
            "emotion_source": np.where(found, "teacher", "detector"),
            "teacher_emotion": emotion,
        }
    ).hstack(pl.DataFrame(chances, CHANCES, orient="row"))
    labels = labels.select(pl.when(pl.col("emotion_confidence") > 0).then(pl.all()).name.keep())
    return frames.table.select("key", "path", "driver", "activity").hstack(labels).hstack(found_faces), backbone


def _ask_teacher(faces: Store, keys: pl.Series, compute: Compute) -> tuple[np.ndarray, str]:
    """Its (faces, 7) probabilities, with every emotion equally likely beforehand, and its backbone."""
    # Only now, since torch takes seconds to load.
    from vitdd.models.weights import load_model
    from vitdd.runs.common.dataset import examples
    from vitdd.training.hardware import choose
    from vitdd.training.infer import infer

    hardware = choose(compute)
    teacher, info = load_model(paths.TEACHER / paths.WEIGHTS)
    logits = np.empty((0, len(EMOTIONS)))
    if len(keys):
        logits = infer(teacher, examples(faces, None, keys, label=None), hardware, "label")["logits"]
    return metrics.softmax((logits - info["offset"]) / info["temperature"]), teacher.spec.backbone


def with_prior(even: np.ndarray, prior: Prior) -> np.ndarray:
    """Bayes' rule, from (faces, 7) probabilities that take every emotion as equally likely beforehand."""
    shares = asdict(prior)
    weighted = even * [shares[name] for name in EMOTIONS]
    return np.asarray(weighted / weighted.sum(1, keepdims=True))


def teacher_scores(prior: Prior) -> dict[str, Any]:
    """What the prior costs on the teacher's own validation faces, where rare emotions are not rare."""
    table, _ = read_manifest(paths.TEACHER_VALIDATION) if paths.TEACHER_VALIDATION.exists() else (pl.DataFrame(), {})
    if not len(table):
        return {}
    even = table.select(CHANCES[: len(EMOTIONS)]).to_numpy()
    labels = class_numbers(table["emotion"], EMOTIONS)
    without, with_it = (metrics.scores(p, labels)["balanced_accuracy"] for p in (even, with_prior(even, prior)))
    return metrics.rounded({"teacher_balanced_accuracy": without, "teacher_balanced_accuracy_with_prior": with_it})
