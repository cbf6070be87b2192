"""A one-input network, trained on the true labels alone."""

from pathlib import Path

from vitdd.models.base import Spec
from vitdd.runs.common.dataset import Dataset
from vitdd.runs.common.lineage import trace
from vitdd.runs.common.train import starting_weights, train_run
from vitdd.training.config import Cnn
from vitdd.training.hardware import Hardware
from vitdd.training.loop import Job
from vitdd.training.losses import supervised


def train_baseline(out: Path, dataset: Dataset, config: Cnn, hardware: Hardware, code: str) -> None:
    """It shares the student's loop and frames, so that the comparison is fair."""
    about = trace(dataset.split, starting_weights(config, "classifier"))
    spec = Spec("classifier", config.backbone, dataset.classes, dataset.frames.size, extra_head=config.extra_head)
    loss = supervised(config.label_smoothing)
    job = Job(dataset.examples("train"), dataset.examples("val"), loss, config, config.lr, code)
    train_run(out, spec, job, hardware, about)
