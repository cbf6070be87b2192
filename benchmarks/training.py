"""Training and batch inference against two plain loops, with the same networks and sizes on each side."""

import multiprocessing
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import typer
from PIL import Image
from torch.nn import functional as F
from torch.utils.data import DataLoader

from benchmarks.plain import Jpegs, PlainViTDD
from benchmarks.timing import report, steady_rate
from vitdd.base.installation import can_compile
from vitdd.base.labels import ACTIVITIES
from vitdd.base.parallel import cores
from vitdd.models.base import Spec
from vitdd.models.views import whole_frame
from vitdd.models.weights import build
from vitdd.training.batches import Batch, Batches
from vitdd.training.config import Training
from vitdd.training.examples import Examples, Pixels
from vitdd.training.hardware import CPU_MICRO_BATCH, Hardware, choose, pick
from vitdd.training.infer import infer
from vitdd.training.loop import Stepper, initial_model
from vitdd.training.losses import distillation, supervised
from vitdd.workspace.settings import recipe_params

AUTHORS_BATCH, FULL_TRAINING_FRAMES = 128, 15_899
# `paper` looks at two windows of each frame when it teaches or is evaluated, which the baselines do not.
UNLIKE = ("paper-distill", "paper-evaluate")
# These are the size of the `cpu` recipe's.
REPEATED = ("best-teacher", "best-pseudo-labels")


@dataclass
class Work:
    spec: Spec
    config: Training | None  # None: inference
    source: tuple[int, int]  # width and height of the files that the baselines decode
    teacher: Spec | None = None


def works(recipe: str) -> dict[str, Work]:
    params, classes = recipe_params(recipe), list(ACTIVITIES)
    size, config = list(params.ingest.size), params.student
    student = Spec("vitdd", config.backbone, classes, size, config.crop_width, config.face_size, emotions=8)
    teacher = Spec("vitdd", params.teacher.backbone, classes, [params.ingest_faces.size] * 2)
    edge = Spec("classifier", params.distill.backbone, classes, size)
    return {
        f"{recipe}-teacher": Work(teacher, params.teacher, (224, 224)),
        f"{recipe}-pseudo-labels": Work(teacher, None, (224, 224)),
        f"{recipe}-student": Work(student, config, (640, 480)),
        f"{recipe}-distill": Work(edge, params.distill, (640, 480), student),
        f"{recipe}-evaluate": Work(student, None, (640, 480)),
    }


def plain_steps(work: Work, device: torch.device, batch: int, tuned: bool) -> Iterator[int]:
    vit = work.teacher or work.spec
    model: Any = PlainViTDD(vit.backbone, vit.input_size, vit.face_size).to(device)
    pupil = timm.create_model(work.spec.backbone, num_classes=10).to(device) if work.teacher else None
    half = pick("auto").half if tuned else None
    scaler = torch.amp.GradScaler(device.type, enabled=half == torch.float16)
    if tuned and device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        for network in filter(None, (model, pupil)) if can_compile() else ():
            network.to(memory_format=torch.channels_last).compile()
    optimizer = torch.optim.AdamW([p for p in (pupil or model).parameters() if p.requires_grad], 1e-5, fused=tuned)
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "frame.jpg"), Path(folder, "face.jpg")
        for file, size in zip(files, (work.source, (100, 100)), strict=True):
            Image.fromarray(np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)).resize(size).save(file)
        # Too many to run out, so that the workers keep loading while steps are timed.
        data = Jpegs(*files, 10**8, vit.input_size, vit.face_size, train=work.config is not None)
        workers = cores() if tuned else 4
        loader = DataLoader(
            data, batch, num_workers=workers, pin_memory=device.type == "cuda", multiprocessing_context="fork"
        )
        for loaded in loader:
            frame, face, label = (tensor.to(device, non_blocking=True) for tensor in loaded)
            with torch.autocast(device.type, half, enabled=half is not None):
                with torch.set_grad_enabled(work.config is not None and not pupil):
                    logits = model(frame, face)
                loss = F.cross_entropy(pupil(frame), logits.softmax(1)) if pupil else F.cross_entropy(logits, label)
            if work.config:
                scaler.scale(loss).backward()
                scaler.step(optimizer)
                scaler.update()
                optimizer.zero_grad()
            yield batch


def our_steps(work: Work, hardware: Hardware, batch: int) -> Iterator[int]:
    rng, spec, count = np.random.default_rng(0), work.spec, batch * (40 if hardware.device.type == "cuda" else 1)
    side = 4 * (work.teacher or spec).face_size
    frames, faces = (
        Pixels([rng.integers(0, 255, (batch, *size, 3), np.uint8)], np.arange(count) % batch)
        for size in (spec.frame_size, (side, side))
    )
    data = Examples(frames, np.arange(count) % 10, faces if side else None)
    if work.config is None:
        model = build(spec).requires_grad_(False)
        while True:
            yield len(infer(model, data, hardware)["logits"])

    config, loss = replace(work.config, pretrained=False, batch_size=batch), supervised(work.config, 0.001)
    data.emotions = np.eye(8, dtype=np.float32)[data.labels % 8] if spec.emotions else None
    if work.teacher:
        teacher = hardware.place(build(work.teacher).requires_grad_(False).eval())

        def teach(batch: Batch) -> torch.Tensor:
            with hardware.autocast(teacher):
                return whole_frame(teacher, batch.frame, batch.face)["logits"]

        loss = distillation(loss, teach, 2, 0.9)
    # Compiled if a run over the full data set would be.
    compiled = hardware.should_compile(FULL_TRAINING_FRAMES * config.epochs * spec.input_size[0] * spec.input_size[1])
    if compiled and work.teacher:
        teacher.compile(dynamic=False)
    stepper = Stepper(initial_model(spec, config), loss, config, hardware, compiled)
    batches = Batches(data, spec, config, hardware.device)
    while True:
        for micro in batches.steps(0, 0, 0, 1):
            stepper(micro, batch, 1e-5)
            yield batch


def compare(name: str, work: Work, seconds: float) -> None:
    warnings.filterwarnings("ignore", "This DataLoader will create")  # The authors' four, on fewer cores.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    batch = work.config.batch_size if work.config else 256
    if device.type != "cuda":  # A larger batch is accumulated from these, which is quicker for a plain loop too.
        batch = min(batch, CPU_MICRO_BATCH)
    # A GPU's first steps compile and record graphs, while the loaders fill their queues.
    timed = partial(steady_rate, duration=seconds, wait=wait, skip=3 if device.type == "cuda" else 0)
    authors = timed(plain_steps(work, device, AUTHORS_BATCH, tuned=False))
    tuned = timed(plain_steps(work, device, batch, tuned=True))
    hardware = choose(recipe_params("paper").compute)
    ours = timed(our_steps(work, hardware, batch))
    report(f"{name} ({hardware.name}, batch {batch})", ours, authors=authors, tuned=tuned)


def main(only: list[str] | None = None, seconds: float = 10) -> None:
    """--only takes names such as paper-student."""
    every = works("cpu") | works("best") | works("paper")
    for name in only or [name for name in every if name not in UNLIKE + REPEATED]:
        # A process for each: choosing the hardware tunes the allocator, which the next baselines must not inherit.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(compare, name, every[name], seconds).result()


if __name__ == "__main__":
    typer.run(main)
