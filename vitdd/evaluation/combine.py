"""Averaging the members of an ensemble, for saved predictions and for distillation alike."""

from types import ModuleType
from typing import Any


def combine[Array: Any](members: Array, method: str, library: ModuleType) -> Array:
    """(members, frames, classes) to (frames, classes). `library` is numpy or torch.

    A trimmed mean drops the highest and lowest member for each frame and class.
    """
    total = members.sum(0)
    if method == "trimmed":
        total = total - library.amax(members, 0) - library.amin(members, 0)
    total = total.clip(1e-12, None)
    result: Array = total / total.sum(1)[:, None]
    return result
