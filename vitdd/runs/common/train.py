"""Training a model into a run's folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch.distributed as dist

from vitdd.base.paths import WEIGHTS, optional
from vitdd.models.base import Spec
from vitdd.models.weights import save_model
from vitdd.store.record import Role, require_role
from vitdd.training.config import Training
from vitdd.training.hardware import Hardware
from vitdd.training.loop import Job, fit, initial_model

# Models move between machines, where these would mean nothing.
PATH_SETTINGS = ("start_from", "teacher")


def starting_weights(config: Training, role: Role) -> list[Path]:
    """The `start_from` file, if there is one, once it is known to be of the right kind."""
    path = optional(config.start_from)
    if path is None:
        return []
    require_role(path, role)
    return [path]


def train_run(out: Path, spec: Spec, job: Job, hardware: Hardware, about: dict[str, Any]) -> None:
    """`about` is saved with the weights. Only the first process returns, so only it writes."""
    model = initial_model(spec, job.config)
    history = fit(model, job, hardware, out.name)
    if hardware.world > 1:
        dist.destroy_process_group()
    if hardware.rank > 0:
        raise SystemExit(0)
    settings = {key: value for key, value in asdict(job.config).items() if key not in PATH_SETTINGS}
    info = about | {"settings": settings | {"lr": job.lr}, "hardware": hardware.name, "history": history}
    save_model(out / WEIGHTS, model, info)
