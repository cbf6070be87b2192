"""Hiding faces. No detector finds them all, so nothing in the frame is left sharp."""

import numpy as np
from PIL import Image

from vitdd.faces.detectors import Detector

# How many blurred cells span the frame's longer side. Posture shows at either, and a missed face is a few cells wide.
CELLS, CELLS_WITHOUT_FACE = 24, 16
HEAD_CELLS = 4
HEAD_MARGIN = 0.4  # of the face's size


def hide_faces(image: Image.Image, detector: Detector | None) -> Image.Image:
    """A detector only adds to the blur: heads that it finds get more, since one may be close to the camera."""
    faces = detector(image) if detector else []
    hidden = image.copy()
    for face in faces:
        margin = HEAD_MARGIN * face.size * np.array([-1, -1, 1, 1])
        x0, y0, x1, y1 = (face.box + margin).clip(0, image.size * 2).astype(int).tolist()
        if x1 > x0 and y1 > y0:
            hidden.paste(_blurred(image.crop((x0, y0, x1, y1)), HEAD_CELLS), (x0, y0))
    return _blurred(hidden, CELLS if faces else CELLS_WITHOUT_FACE)


def _blurred(image: Image.Image, cells: int) -> Image.Image:
    """Detail is thrown away, and not merely spread out, so it cannot be sharpened back."""
    width, height = (max(1, round(side * cells / max(image.size))) for side in image.size)
    return image.resize((width, height), Image.Resampling.BOX).resize(image.size, Image.Resampling.BILINEAR)
