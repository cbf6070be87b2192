"""The teacher's verdict on each driver's face."""

import numpy as np
import polars as pl

from vitdd.base.labels import EMOTION_LABELS, EMOTIONS
from vitdd.evaluation.metrics import softmax
from vitdd.models.base import Model
from vitdd.runs.common.dataset import examples
from vitdd.store.pixels import Store
from vitdd.store.pseudo_labels import CHANCES
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer


def pseudo_labels(frames: Store, faces: Store, teacher: Model | None, hardware: Hardware) -> pl.DataFrame:
    """A row for each frame. Without a teacher, a face has no emotion."""
    keys = frames.table["key"]
    boxes = faces.lookup(keys).drop("key", "path", "row")
    found = boxes["face_score"].is_not_null().to_numpy()
    chances = np.zeros((len(keys), len(EMOTION_LABELS)), np.float32)
    chances[~found, -1] = 1
    if teacher and found.any():
        crops = examples(faces, None, keys.filter(found), label=None)
        chances[found, : len(EMOTIONS)] = softmax(infer(teacher, crops, hardware, "label")["logits"])

    labels = pl.DataFrame(
        {"emotion": pl.Series(EMOTION_LABELS).gather(chances.argmax(1)), "emotion_confidence": chances.max(1)}
    ).hstack(pl.DataFrame(chances, CHANCES, orient="row"))
    labels = labels.select(pl.when(pl.col("emotion_confidence") > 0).then(pl.all()).name.keep())
    return frames.table.select("key", "path", "driver", "activity").hstack(labels).hstack(boxes)
