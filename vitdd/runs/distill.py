"""The edge model, taught by the student or by an ensemble."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vitdd import paths
from vitdd.data.duplicates import nearest_copy, thumbnail
from vitdd.errors import UserError
from vitdd.evaluation.combine import combine
from vitdd.models.base import Model, Spec
from vitdd.models.views import whole_frame
from vitdd.models.weights import checksum, load_model
from vitdd.runs.inputs import Dataset, examples
from vitdd.runs.train import train_run
from vitdd.training.batches import Batch
from vitdd.training.config import Distill
from vitdd.training.examples import Examples
from vitdd.training.hardware import Hardware
from vitdd.training.losses import distillation, supervised


def distill(out: Path, dataset: Dataset, config: Distill, hardware: Hardware) -> None:
    teachers, method = _load_teachers(Path(config.teacher), dataset)
    unlabelled = usable_unlabelled(dataset)
    train = dataset.examples("train") + unlabelled
    train.source += repr([method, *(checksum(teacher.state_dict()) for teacher in teachers)])
    for teacher in teachers:
        hardware.place(teacher)

    def teach(batch: Batch) -> Tensor:
        members = []
        for teacher in teachers:
            with hardware.autocast(teacher):
                members.append(whole_frame(teacher, batch.frame, batch.face)["logits"].softmax(1))
        return combine(torch.stack(members), method, torch).log()

    loss = distillation(supervised(config.label_smoothing), teach, config.temperature, config.teacher_weight)
    spec = Spec("classifier", config.backbone, dataset.classes, dataset.frames.info["size"])
    data = dataset.describe() | {"unlabelled_frames": len(unlabelled)}
    train_run(out, spec, (train, dataset.examples("val")), loss, config, config.lr, hardware, data)


def usable_unlabelled(dataset: Dataset) -> Examples:
    """The unlabelled frames, less any copy of a validation or test frame."""
    frames, faces = dataset.unlabelled()
    rows = np.arange(len(frames.table))
    if len(rows):
        held_out = [dataset.frames.pixels[row] for split in ("val", "test") for row in dataset.rows(split)]
        ours, theirs = (np.stack([thumbnail(frame) for frame in group]) for group in (frames.pixels, held_out))
        rows = rows[nearest_copy(ours, theirs) < 0]
        print(f"Using {len(ours)} unlabelled frames, less {len(ours) - len(rows)} copies of held-out frames.")
    return examples(frames, faces, rows, label=None)


def _load_teachers(folder: Path, dataset: Dataset) -> tuple[list[Model], str]:
    folders, method = [folder], "mean"
    if (folder / paths.MEMBERS).exists():
        members = json.loads((folder / paths.MEMBERS).read_text())
        folders, method = [paths.RUNS / name for name in members["runs"]], members["method"]
    loaded = [load_model(member / paths.WEIGHTS) for member in folders]
    if any(info["data"].get("split_digest") != dataset.describe()["split_digest"] for _, info in loaded):
        raise UserError(f"{folder} was trained on another split, and may know the test frames. Change distill.teacher.")
    return [model for model, _ in loaded], method
