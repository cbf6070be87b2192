"""Choosing the driver's face among those found, and cutting it out."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from vitdd.images import crop_square


def choose(boxes: np.ndarray, size: tuple[int, int], near: Sequence[float] | None) -> np.ndarray | None:
    """The face closest to `near` (shares of width and height); without it, the largest confident one."""
    if not len(boxes):
        return None
    if near is None:
        merit = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) * boxes[:, 4] ** 2
    else:
        merit = -np.linalg.norm((boxes[:, :2] + boxes[:, 2:4]) / 2 / size - near, axis=1)
    return np.asarray(boxes[merit.argmax()].clip(0, [*size, *size, 1]))


def crop_face(image: Image.Image, box: np.ndarray | None, size: int) -> np.ndarray:
    """Blank where there is no face."""
    return np.zeros((size, size, 3), np.uint8) if box is None else crop_square(image, box.tolist(), size)
