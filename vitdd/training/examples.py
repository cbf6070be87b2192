"""The rows that a model trains or predicts on, as views of memory-mapped stores."""

import mmap
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

NO_LABEL = -1


@dataclass
class Pixels:
    """Chosen rows of one or more (N, H, W, 3) uint8 arrays, counted as if the arrays were joined."""

    arrays: list[np.ndarray]
    rows: np.ndarray
    resident: Tensor | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """(chosen rows, H, W, 3)."""
        return (len(self.rows), *self.arrays[0].shape[1:])

    def read(self, index: np.ndarray) -> Tensor:
        """(len(index), H, W, 3) uint8, on the CPU. `index` counts among the chosen rows."""
        rows = self.rows[index]
        out = np.empty((len(rows), *self.shape[1:]), np.uint8)
        for array in self.arrays:
            inside = (rows >= 0) & (rows < len(array))
            _request(array, rows[inside])
            out[inside] = array[rows[inside]]
            rows = rows - len(array)
        return torch.from_numpy(out)

    def take(self, index: np.ndarray, device: torch.device) -> Tensor:
        """As `read`, on `device`."""
        if self.resident is not None:
            return self.resident[upload(torch.from_numpy(index), device)]
        return upload(self.read(index), device)

    def keep_on(self, device: torch.device) -> None:
        """Move to the GPU if that leaves most of it for the model. On a CPU the page cache does this."""
        if device.type == "cuda" and np.prod(self.shape) < 0.3 * torch.cuda.mem_get_info(device)[0]:
            self.resident = torch.empty(self.shape, dtype=torch.uint8, device=device)
            for start in range(0, len(self.rows), 1024):
                self.resident[start : start + 1024] = self.read(np.arange(start, min(start + 1024, len(self.rows))))

    def __add__(self, other: Self) -> Pixels:
        offset = sum(map(len, self.arrays))
        return Pixels(self.arrays + other.arrays, np.concatenate([self.rows, other.rows + offset]))


@dataclass
class Examples:
    """Frames with what is known of each, all in one order."""

    frames: Pixels
    labels: np.ndarray  # class numbers, or NO_LABEL
    faces: Pixels | None = None
    emotions: np.ndarray | None = None  # (N, 8) targets; a row of zeros adds no loss
    poses: np.ndarray | None = None  # (N, 2) yaw and pitch, in units of about their spread; NaN adds no loss
    targets: np.ndarray | None = None  # (N, classes), where labels come with a doubt
    source: str = ""  # digests of the stores, so that a checkpoint knows its inputs
    pool: int = 0  # this many rows at the end are unlabelled frames, or were labelled by a model

    @property
    def labelled(self) -> int:
        """How many rows come before the pool."""
        return len(self) - self.pool

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: Self) -> Examples:
        faces = self.faces + other.faces if self.faces and other.faces else None
        labels = np.concatenate([self.labels, other.labels])
        return Examples(self.frames + other.frames, labels, faces, source=self.source + other.source)

    def with_pool(self, pool: Self) -> Examples:
        """For training. The pool's emotions and poses are unknown."""
        if pool.targets is None or not len(pool):
            return self
        certain = np.eye(pool.targets.shape[1], dtype=np.float32)[self.labels]
        after = ((0, len(pool)), (0, 0))
        emotions = None if self.emotions is None else np.pad(self.emotions, after)
        poses = None if self.poses is None else np.pad(self.poses, after, constant_values=np.nan)
        return replace(
            self + pool, targets=np.vstack([certain, pool.targets]), emotions=emotions, poses=poses, pool=len(pool)
        )


def _request(array: np.ndarray, rows: np.ndarray) -> None:
    """Ask for just these rows, all at once. Page faults would read far around each, one after another."""
    if isinstance(array.base, mmap.mmap) and hasattr(mmap, "MADV_WILLNEED"):
        size = array.strides[0]
        for start in (rows * size).tolist():
            before = start % mmap.PAGESIZE
            array.base.madvise(mmap.MADV_WILLNEED, start - before, size + before)


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy to a GPU without waiting for its queue."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def as_input(images: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 to (B, 3, H, W) float, channels last in memory."""
    return images.permute(0, 3, 1, 2).float()
