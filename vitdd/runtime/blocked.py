"""Telling a dark or covered camera from a picture."""

import numpy as np
from PIL import Image

from vitdd.media.images import shrink

# In grey levels, on a thumbnail that averages sensor noise away.
DARK = 24
FEATURELESS = 4
# A dashcam's time stamp may cover this share of a black frame.
OVERLAY = 0.06


def is_blocked(frame: np.ndarray) -> bool:
    """Whether a (height, width, 3) frame is nearly all dark, or has nearly no edges."""
    grey = shrink(Image.fromarray(frame).convert("L"), (48, 64)).astype(np.int16)
    edges = np.maximum(abs(grey[1:, 1:] - grey[:-1, 1:]), abs(grey[1:, 1:] - grey[1:, :-1]))
    dark = (grey > DARK).mean() < OVERLAY
    featureless = (edges > FEATURELESS).mean() < OVERLAY
    return bool(dark or featureless)
