"""The ViT-DD student, and its variants."""

from pathlib import Path

import numpy as np
import polars as pl

from vitdd import paths
from vitdd.labels import EMOTIONS, NO_FACE, mirrored
from vitdd.manifests import read_manifest
from vitdd.models.base import Spec
from vitdd.runs.inputs import Dataset
from vitdd.runs.train import train_run
from vitdd.training.config import Student
from vitdd.training.hardware import Hardware
from vitdd.training.losses import supervised


def emotion_targets(labels: pl.DataFrame, config: Student) -> np.ndarray:
    probabilities = labels.select(f"p_{name}" for name in (*EMOTIONS, NO_FACE)).to_numpy()
    hard = np.eye(probabilities.shape[1], dtype=np.float32)[probabilities.argmax(1)]
    confident = probabilities.max(1, keepdims=True) >= config.min_confidence
    return np.asarray((hard if config.emotion_labels == "hard" else probabilities) * confident)


def train_student(out: Path, dataset: Dataset, config: Student, lr: float, hardware: Hardware) -> None:
    train = dataset.examples("train")
    labels, info = read_manifest(paths.PSEUDO_LABELS)
    if info["teacher"] and config.emotion_weight:
        train.emotions = emotion_targets(labels[dataset.rows("train")], config)
    spec = Spec(
        "vitdd",
        config.backbone,
        dataset.classes,
        dataset.frames.info["size"],
        crop_width=config.crop_width,
        face_size=config.face_size,
        emotions=0 if train.emotions is None else train.emotions.shape[1],
        copy_face_projection=config.copy_face_projection,
        # The model knows mirror images only if it trained on them, for every class.
        mirror_average=config.mirror_average and config.augment.mirror > 0 and -1 not in mirrored(dataset.classes),
    )
    loss = supervised(config.label_smoothing, config.emotion_weight)
    train_run(out, spec, (train, dataset.examples("val")), loss, config, lr, hardware, dataset.describe())
