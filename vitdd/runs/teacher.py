"""The emotion teacher."""

from typing import Any

import polars as pl

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.evaluation import metrics
from vitdd.models.base import Spec
from vitdd.models.weights import load_model
from vitdd.runs.common.dataset import examples
from vitdd.runs.common.train import starting_weights, train_run
from vitdd.store.guard import originals
from vitdd.store.pixels import Store
from vitdd.training.config import Teacher
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer
from vitdd.training.loop import Job
from vitdd.training.losses import supervised


def train_teacher(faces: Store, config: Teacher, hardware: Hardware, code: str) -> dict[str, Any]:
    """Returns its validation scores."""
    starting_weights(config, "teacher")
    train, val = (examples(faces, None, part["key"], "emotion") for part in _split(faces.table))
    absent = [name for number, name in enumerate(EMOTIONS) if number not in train.labels]
    if config.epochs and absent:
        raise UserError(
            f"The face data set has no training faces for {', '.join(absent)}. The teacher needs all seven."
        )
    data = {"layout": faces.origin.layout, "synthetic": faces.origin.synthetic, "train_faces": len(train)}
    spec = Spec("vitdd", config.backbone, list(EMOTIONS), faces.size)
    job = Job(train, val, supervised(config.label_smoothing), config, config.lr, code)
    train_run(paths.TEACHER, spec, job, hardware, {"data": data})
    if not len(val):
        return data
    model, _ = load_model(paths.TEACHER / paths.WEIGHTS)
    scores = metrics.scores(metrics.softmax(infer(model, val, hardware)["logits"]), val.labels)
    return metrics.rounded(scores) | data | {"val_faces": len(val)}


def _split(faces: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and validation faces: the data set's validation faces, else its test faces, else an eighth."""
    official = faces["official_split"].fill_null("train")
    if (official == "val").any():
        is_val = official == "val"
    elif (official == "test").any():
        is_val = official == "test"
    else:
        is_val = faces["digest"].str.contains("^[01]")  # Two of sixteen hex digits.
    train, val = faces.filter((official == "train") & ~is_val), faces.filter(is_val)
    return train.filter(originals(train, val).is_null()), val
