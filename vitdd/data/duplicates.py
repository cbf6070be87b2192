"""Recognising the same picture twice."""

import hashlib

import numpy as np
from PIL import Image

from vitdd.images import shrink

THUMBNAIL = (24, 32)
# Grey levels, root mean square. Saving a picture again, at any size, stays below; a driver's movement goes above.
NEAR = 2.0


def digest(pixels: np.ndarray) -> str:
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:24]


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    return shrink(Image.fromarray(pixels).convert("L"), THUMBNAIL).ravel()


def nearest_copy(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each thumbnail in `queries`, the row of a near copy in `others`, or -1."""
    found = np.full(len(queries), -1)
    if not len(others):
        return found
    others = others.astype(np.float32) - 128
    lengths = (others**2).sum(1)
    step = max(1, 2**24 // len(others))
    for start in range(0, len(queries), step):
        block = queries[start : start + step].astype(np.float32) - 128
        distances = lengths - 2 * block @ others.T
        near = distances.min(1) + (block**2).sum(1) < NEAR**2 * others.shape[1]
        found[start : start + step] = np.where(near, distances.argmin(1), -1)
    return found
