"""Training a model into a run's folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch.distributed as dist

from vitdd.models.base import Spec
from vitdd.models.weights import save_model
from vitdd.paths import WEIGHTS
from vitdd.training.config import Training
from vitdd.training.examples import Examples
from vitdd.training.hardware import Hardware
from vitdd.training.loop import fit, initial_model
from vitdd.training.losses import Loss


def train_run(
    out: Path,
    spec: Spec,
    sets: tuple[Examples, Examples],
    loss: Loss,
    config: Training,
    lr: float,
    hardware: Hardware,
    data: dict[str, Any],
) -> None:
    """`sets` are the training and validation examples. Only the first process returns, so only it writes."""
    model = initial_model(spec, config)
    history = fit(model, *sets, loss, config, lr, hardware, out.name)
    if hardware.world > 1:
        dist.destroy_process_group()
    if hardware.rank > 0:
        raise SystemExit(0)
    # Paths stay out: models move between machines.
    settings = {key: value for key, value in asdict(config).items() if key not in ("start_from", "teacher")}
    info = {"data": data, "settings": settings | {"lr": lr}, "hardware": hardware.name, "history": history}
    save_model(out / WEIGHTS, model, info)
