"""Recognising a picture again, after it was mirrored, brightened, resized or saved anew.

A fingerprint is 512 signs of random sums over the whole picture's coarse edges. Copies differ in a few of them.
No bit belongs to any one place, and none holds colour or brightness, so a face cannot be rebuilt from them.
Models store fingerprints, so nothing here may change without a new format version.
"""

import hashlib
from functools import cache

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 48, 64
BITS = 512
# Spreads of edges. Frames of drivers have 0.3 or more; below FEATURELESS there is only noise to record.
SHARP = 0.2
FEATURELESS = 0.02


def digest(pixels: np.ndarray) -> str:
    """Equal for identical pixels only."""
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:24]


def fingerprint(image: Image.Image) -> str | None:
    """128 hex digits, or None for a blank picture. Mirroring keeps the first half and inverts the second."""
    grey = image.convert("L").resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, reducing_gap=3.0)
    # The root evens out shadows and highlights; the difference of two blurs drops the lighting.
    levels = np.sqrt(np.asarray(grey, np.float32) + 4)
    blurred = _blurred(levels, 1.6)
    edges = _blurred(levels, 0.8) - blurred
    # A blurry picture's edges are mostly the encoder's noise, so there its broad shapes count too.
    softness = max(0, 1 - edges.std() / SHARP)
    edges += softness / 2 * (blurred - _blurred(levels, 5))
    if edges.std() < FEATURELESS:
        return None
    # Else a few strong edges, such as a window's, would drown the driver's.
    edges = np.tanh(2 * edges / edges.std())
    left, right = edges[:, : WIDTH // 2], edges[:, ::-1][:, : WIDTH // 2]
    halves = np.stack([left + right, left - right]).reshape(2, -1)
    # einsum keeps to this thread, where BLAS would compete with the other decoding threads.
    sums = np.einsum("hp,bp->hb", halves, _signs())
    return np.packbits(sums > 0).tobytes().hex()


def _blurred(levels: np.ndarray, sigma: float) -> np.ndarray:
    return np.asarray(_gaussian(HEIGHT, sigma) @ levels @ _gaussian(WIDTH, sigma).T)


@cache
def _gaussian(size: int, sigma: float) -> np.ndarray:
    steps = np.arange(size)
    distances = abs(steps[:, None] - steps)
    weights = np.where(distances <= 4 * sigma, np.exp(-0.5 * (distances / sigma) ** 2), 0)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


@cache
def _signs() -> np.ndarray:
    """(256, half of the pixels) of ±1. They come from a hash, since NumPy may change its generators."""
    count = BITS // 2 * HEIGHT * WIDTH // 2
    bits = np.unpackbits(np.frombuffer(hashlib.shake_256(b"vitdd").digest(count // 8), np.uint8))
    return 2 * bits.reshape(BITS // 2, -1).astype(np.float32) - 1
