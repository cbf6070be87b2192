"""The emotion teacher."""

from typing import Any

import numpy as np
import polars as pl

from vitdd import paths
from vitdd.data.store import Store
from vitdd.errors import UserError
from vitdd.evaluation import metrics
from vitdd.labels import EMOTIONS
from vitdd.models.base import Spec
from vitdd.models.weights import load_model
from vitdd.runs.inputs import examples
from vitdd.runs.train import train_run
from vitdd.training.config import Teacher
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer
from vitdd.training.losses import supervised


def train_teacher(faces: Store, config: Teacher, hardware: Hardware) -> dict[str, Any]:
    """Returns its validation scores."""
    train, val = (examples(faces, None, rows, "emotion") for rows in _split(faces.table))
    if config.epochs and (absent := [name for i, name in enumerate(EMOTIONS) if i not in train.labels]):
        raise UserError(
            f"The face data set has no training faces for {', '.join(absent)}. The teacher needs all seven."
        )
    data = {"layout": faces.info["layout"], "synthetic": faces.info["synthetic"], "train_faces": len(train)}
    spec = Spec("vitdd", config.backbone, list(EMOTIONS), faces.info["size"])
    train_run(paths.TEACHER, spec, (train, val), supervised(config.label_smoothing), config, config.lr, hardware, data)
    if not len(val):
        return data
    model, _ = load_model(paths.TEACHER / paths.WEIGHTS)
    scores = metrics.scores(metrics.softmax(infer(model, val, hardware)["logits"]), val.labels)
    return metrics.rounded(scores) | data | {"val_faces": len(val)}


def _split(table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The data set's validation faces, else its test faces, else an eighth chosen by content."""
    official = table["official_split"].fill_null("train")
    val = official == ("val" if (official == "val").any() else "test")
    if not val.any():
        val = table["digest"].str.contains("^[01]")
    train = (official == "train") & ~table["digest"].is_in(table["digest"].filter(val).implode())
    return np.flatnonzero(train.to_numpy()), np.flatnonzero(val.to_numpy())
