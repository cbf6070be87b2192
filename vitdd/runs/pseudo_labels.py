"""The teacher's verdict on each driver's face."""

import numpy as np
import polars as pl

from vitdd.data.store import Store
from vitdd.evaluation.metrics import softmax
from vitdd.labels import EMOTIONS, NO_FACE
from vitdd.models.base import Model
from vitdd.runs.inputs import examples
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer


def pseudo_labels(frames: Store, faces: Store, teacher: Model | None, hardware: Hardware) -> pl.DataFrame:
    """A row for each frame. Without a teacher, a face has no emotion."""
    found = faces.table["face_score"].is_not_null().to_numpy()
    names = [*EMOTIONS, NO_FACE]
    probabilities = np.full((len(found), len(names)), np.nan, np.float32)
    probabilities[~found] = np.eye(len(names))[-1]
    if teacher and found.any():
        crops = examples(faces, None, np.flatnonzero(found), label=None)
        probabilities[found] = np.pad(softmax(infer(teacher, crops, hardware, "label")["logits"]), ((0, 0), (0, 1)))
    emotion = pl.Series(names).gather(probabilities.argmax(1))
    columns = pl.DataFrame(
        {"emotion_confidence": probabilities.max(1)}
        | {f"p_{name}": probabilities[:, i] for i, name in enumerate(names)}
    ).fill_nan(None)
    labels = columns.select(
        pl.when(pl.col("emotion_confidence").is_not_null()).then(emotion).alias("emotion"), pl.all()
    )
    return frames.table.select("path", "driver", "activity").hstack(labels).hstack(faces.table.drop("path"))
