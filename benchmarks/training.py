"""Training and batch inference against two plain loops, with the same networks and sizes on each side."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
from benchmarks.timing import rate, report
from vitdd.labels import ACTIVITIES
from vitdd.models.base import Spec
from vitdd.models.views import whole_frame
from vitdd.models.weights import build
from vitdd.parallel import cores
from vitdd.training.batches import Batch, Batches
from vitdd.training.config import Training
from vitdd.training.examples import Examples, Pixels
from vitdd.training.hardware import Hardware, choose
from vitdd.training.infer import infer
from vitdd.training.loop import Stepper, initial_model
from vitdd.training.losses import distillation, supervised
from vitdd.workspace.settings import recipe_params


@dataclass
class Work:
    spec: Spec
    config: Training | None  # None: inference
    source: tuple[int, int]  # width and height of the files that the baselines decode
    teacher: Spec | None = None


def works() -> dict[str, Work]:
    paper, small, classes = recipe_params("paper"), recipe_params("cpu"), list(ACTIVITIES)
    student, small_student = (
        Spec("vitdd", p.student.backbone, classes, list(p.ingest.size), p.student.crop_width, p.student.face_size, 8)
        for p in (paper, small)
    )
    teacher = Spec("vitdd", paper.teacher.backbone, classes, [paper.ingest_faces.size] * 2)
    edge = Spec("classifier", small.distill.backbone, classes, list(small.ingest.size))
    return {
        "student": Work(student, paper.student, (640, 480)),
        "cpu-student": Work(small_student, small.student, (640, 480)),
        "teacher": Work(teacher, paper.teacher, (224, 224)),
        "distill": Work(edge, small.distill, (640, 480), small_student),
        "pseudo-labels": Work(teacher, None, (224, 224)),
        "evaluate": Work(small_student, None, (640, 480)),
    }


def plain_steps(work: Work, device: torch.device, batch: int, steps: int, tuned: bool) -> Iterator[int]:
    vit = work.teacher or work.spec
    model: Any = PlainViTDD(vit.backbone, vit.input_size, vit.face_size).to(device)
    pupil = timm.create_model(work.spec.backbone, num_classes=10).to(device) if work.teacher else None
    optimizer = torch.optim.AdamW([p for p in (pupil or model).parameters() if p.requires_grad], 1e-5, fused=tuned)
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "frame.jpg"), Path(folder, "face.jpg")
        for file, size in zip(files, (work.source, (100, 100)), strict=True):
            Image.fromarray(np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)).resize(size).save(file)
        data = Jpegs(*files, batch * steps, vit.input_size, vit.face_size, train=work.config is not None)
        loader = DataLoader(data, batch, num_workers=cores() if tuned else 4, pin_memory=device.type == "cuda")
        for loaded in loader:
            frame, face, label = (tensor.to(device, non_blocking=True) for tensor in loaded)
            with torch.autocast(device.type, torch.bfloat16, enabled=tuned):
                with torch.set_grad_enabled(work.config is not None and not pupil):
                    logits = model(frame, face)
                loss = F.cross_entropy(pupil(frame), logits.softmax(1)) if pupil else F.cross_entropy(logits, label)
            if work.config:
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
            yield batch


def our_steps(work: Work, hardware: Hardware, batch: int, steps: int) -> Iterator[int]:
    rng, spec, count = np.random.default_rng(0), work.spec, batch * steps
    side = 4 * (work.teacher or spec).face_size
    frames, faces = (
        Pixels([rng.integers(0, 255, (batch, *size, 3), np.uint8)], np.arange(count) % batch)
        for size in (spec.frame_size, (side, side))
    )
    data = Examples(frames, np.arange(count) % 10, faces if side else None)
    if work.config is None:
        model = build(spec).requires_grad_(False)
        for part in (frames, faces):
            part.rows = part.rows[:batch]
        for _ in range(steps):
            yield len(infer(model, replace(data, labels=data.labels[:batch]), hardware)["logits"])
        return

    config, loss = replace(work.config, pretrained=False, batch_size=batch), supervised(0, 0.001)
    data.emotions = np.eye(8, dtype=np.float32)[data.labels % 8] if spec.emotions else None
    if work.teacher:
        teacher = hardware.place(build(work.teacher).requires_grad_(False).eval())

        def teach(batch: Batch) -> torch.Tensor:
            with hardware.autocast(teacher):
                return whole_frame(teacher, batch.frame, batch.face)["logits"]

        loss = distillation(loss, teach, 2, 0.9)
    # Compiled if a run over the full data set would be.
    compiled = hardware.should_compile(15_899 * config.epochs * spec.input_size[0] * spec.input_size[1])
    stepper = Stepper(initial_model(spec, config), loss, config, hardware, compiled)
    for micro in Batches(data, spec, config, hardware.device).steps(0, 0, 0, 1):
        stepper(micro, batch, 1e-5)
        yield batch


def main(only: list[str] | None = None, batch: int = 128, steps: int = 80, warm_up: int = 5) -> None:
    """On a GPU, use enough steps to drain the loaders' read-ahead. On a CPU, try --batch 32 --steps 2 --warm-up 1."""
    compute = recipe_params("paper").compute
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    chosen, total = {name: work for name, work in works().items() if not only or name in only}, warm_up + steps
    # The baselines run first: choosing the hardware tunes this process's allocator.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    plain = {
        name: [rate(plain_steps(work, device, batch, total, tuned), warm_up, wait) for tuned in (False, True)]
        for name, work in chosen.items()
    }
    hardware = choose(compute)
    print(f"{hardware.name}; batch {batch}, {steps} steps")
    for name, work in chosen.items():
        ours = rate(our_steps(work, hardware, batch, total), warm_up, wait)
        report(name, ours, authors=plain[name][0], tuned=plain[name][1])


if __name__ == "__main__":
    typer.run(main)
