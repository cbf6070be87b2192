"""Which rows each step trains on. A step's batch depends on the seed and the step's number alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vitdd.base.extensions import functions
from vitdd.base.labels import mirrored
from vitdd.base.parallel import ordered_map
from vitdd.models.base import Spec
from vitdd.training import augment, degrade
from vitdd.training.config import Distill, FaceAugment, Student, Training
from vitdd.training.epochs import epoch_rows
from vitdd.training.examples import Examples, as_input, upload
from vitdd.training.hardware import frames_at_once

# A GPU augments about this many frames in one go, since each operation costs a launch however few it has.
GPU_AUGMENTS = 256
HIDDEN_FACES = 1 / 3
# What a training section's `extension` may define, and how many random numbers its `augment` gets for a frame.
EXTENSIONS, OWN_DRAWS = ("loss", "augment"), 8


@dataclass
class Batch:
    """Augmented frames on the training device."""

    frame: Tensor  # (B, 3, H, W) in 0..255
    face: Tensor | None  # likewise
    label: Tensor  # (B,)
    emotion: Tensor | None  # (B, 8)
    pose: Tensor | None = None  # (B, 2), NaN where it is unknown
    paired: bool = False  # the second half mirrors the first
    target: Tensor | None = None  # (B, classes) probabilities, where some labels are a model's

    @property
    def rows(self) -> int:
        """How many stored frames it was made from."""
        return len(self.frame) // 2 if self.paired else len(self.frame)

    def part(self, start: int, end: int) -> Batch:
        """Views of some rows, before any pairing."""
        parts: dict[str, Any] = {name: value[start:end] for name, value in vars(self).items() if torch.is_tensor(value)}
        return replace(self, **parts)


class Batches:
    """The batches of every step of a run."""

    def __init__(self, examples: Examples, spec: Spec, config: Training, device: torch.device) -> None:
        self.examples, self.spec, self.config, self.device = examples, spec, config, device
        self.size = min(config.batch_size, examples.labelled)
        self.per_epoch = examples.labelled // self.size
        self.micro = config.micro_batch or frames_at_once(device, math.prod(spec.input_size))
        self.at_once = GPU_AUGMENTS if device.type == "cuda" else 1
        self.choices: tuple[str, ...] = augment.GEOMETRY + augment.COLOUR
        if isinstance(config.augment, FaceAugment):
            self.choices += degrade.CHOICES
        self.own_augment = functions(config.extension, EXTENSIONS).get("augment")
        self.mirror_class = np.array(mirrored(spec.classes))
        self.mirror_column = np.where(self.mirror_class < 0, np.arange(len(spec.classes)), self.mirror_class)
        self.mirror_index = upload(torch.from_numpy(self.mirror_column), device)
        self.paired = isinstance(config, Distill) and config.mirror_pairs and config.augment.mirrors_all(spec.classes)
        # Each row's class as a range in `by_class`, from which a splice takes its partner.
        self.by_class = np.argsort(examples.labels, kind="stable")
        ordered = examples.labels[self.by_class]
        self.class_start = np.searchsorted(ordered, examples.labels)
        self.class_count = np.searchsorted(ordered, examples.labels, "right") - self.class_start
        for pixels in filter(None, (examples.frames, examples.faces)):
            pixels.keep_on(device)

    def steps(self, epoch: int, first: int, rank: int, world: int) -> Iterator[list[Batch]]:
        """This process's micro-batches for each step of an epoch, from step `first` on."""
        order = epoch_rows(self.examples, self.config, epoch)
        mine = np.array_split(np.arange(self.size), world)[rank]
        # Batch norm needs at least two frames.
        parts = np.array_split(mine, max(1, min(math.ceil(len(mine) / self.micro), len(mine) // 2)))

        def choices(step: int) -> list[list[np.ndarray]]:
            """The arguments of `batch`, for each of the step's micro-batches."""
            rows = order[step * self.size : (step + 1) * self.size]
            rng = np.random.default_rng([self.config.seed, 1, epoch, step])
            draws, hidden = augment.draw(rng, self.size, self.choices), rng.random(self.size) < HIDDEN_FACES
            own = rng.random((self.size, OWN_DRAWS), np.float32)
            return [[values[part] for values in (rows, draws, hidden, own)] for part in parts]

        def prepare(steps: range) -> list[list[Batch]]:
            wanted = [arguments for step in steps for arguments in choices(step)]
            if len(steps) == 1:
                batches = [self.batch(*arguments) for arguments in wanted]
            else:
                whole = self.batch(*map(np.concatenate, zip(*wanted, strict=True)))
                ends = np.cumsum([0, *(len(rows) for rows, *_ in wanted)]).tolist()
                batches = [whole.part(start, end) for start, end in pairwise(ends)]
            batches = [self._with_mirror_images(batch) if self.paired else batch for batch in batches]
            return [batches[start : start + len(parts)] for start in range(0, len(batches), len(parts))]

        ahead = max(1, self.at_once // len(mine))
        groups = [range(step, min(step + ahead, self.per_epoch)) for step in range(first, self.per_epoch, ahead)]
        # A thread reads ahead where there is a disk to wait for. On a CPU it would only take a core from the model.
        waits = self.examples.frames.resident is None and (
            self.device.type == "cuda" or np.prod(self.examples.frames.shape) > 2**32
        )
        return chain.from_iterable(ordered_map(prepare, groups, threads=2) if waits else map(prepare, groups))

    def batch(self, rows: np.ndarray, draws: np.ndarray, hidden: np.ndarray, own: np.ndarray) -> Batch:
        """These rows, augmented by their `draws`, and by the extension with its `own`.

        With `augment_face`, the faces of the `hidden` rows are blank.
        """
        examples, config, device = self.examples, self.config.augment, self.device
        labels = examples.labels[rows]
        labelled = labels >= 0
        frames = examples.frames.take(rows, device)
        partners = rows
        if config.splice:
            position = self.class_start[rows] + (draws["partner"].astype(float) * self.class_count[rows]).astype(int)
            partners = np.where(labelled & (draws["splice"] < config.splice), self.by_class[position], rows)
            frames = augment.splice(frames, examples.frames.take(partners, device), draws)

        has_mirror_class = ~labelled | (self.mirror_class[labels] >= 0)
        mirror = (draws["mirror"] < config.mirror) & has_mirror_class
        labels = np.where(mirror & labelled, self.mirror_class[labels], labels)
        frames = augment.recolour(augment.warp(frames, draws, mirror, config, self.spec.crop_width), draws, config)
        if isinstance(config, FaceAugment):
            frames = degrade.degrade(frames, draws, config)
        if self.own_augment:
            frames = self.own_augment(frames, upload(torch.from_numpy(own), device))
        faces = None
        if examples.faces:
            faces = examples.faces.take(rows, device)
            faces = as_input(torch.where(augment.per_frame(mirror, faces), faces.flip(2), faces))
        emotions = None if examples.emotions is None else upload(torch.from_numpy(examples.emotions[rows]), device)
        if faces is not None and isinstance(self.config, Student) and self.config.augment_face:
            # A face that never varies is learned by heart, and then names the class for that driver alone.
            shown = augment.per_frame(~hidden, faces)
            faces = augment.recolour(faces, draws, config) * shown
            emotions = None if emotions is None else emotions * shown.view(-1, 1)
        poses = None
        if examples.poses is not None:
            seen = examples.poses[rows]
            seen[mirror, 0] *= -1  # A mirror reverses the yaw.
            poses = upload(torch.from_numpy(seen), device)
        targets = None
        if examples.targets is not None:
            mixed = (examples.targets[rows] + examples.targets[partners]) / 2
            mixed = np.where(mirror[:, None], mixed[:, self.mirror_column], mixed)
            targets = upload(torch.from_numpy(mixed), device)
        return Batch(frames, faces, upload(torch.from_numpy(labels), device), emotions, poses, target=targets)

    def _with_mirror_images(self, batch: Batch) -> Batch:
        """For distillation, which has neither emotions nor poses."""
        frames = torch.cat([batch.frame, batch.frame.flip(3)]).contiguous(memory_format=torch.channels_last)
        faces = None if batch.face is None else torch.cat([batch.face, batch.face.flip(3)])
        labels = torch.cat([batch.label, torch.where(batch.label >= 0, self.mirror_index[batch.label], batch.label)])
        targets = None if batch.target is None else torch.cat([batch.target, batch.target[:, self.mirror_index]])
        return Batch(frames, faces, labels, None, paired=True, target=targets)
