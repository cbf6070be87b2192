"""Cutting a face out, for training and for the runtime alike."""

import numpy as np
from PIL import Image

from vitdd.faces.face import Face
from vitdd.media.images import crop_square


def crop_face(image: Image.Image, face: Face | None, size: int) -> np.ndarray:
    """(size, size, 3) uint8, which is blank where there is no face."""
    if face is None:
        return np.zeros((size, size, 3), np.uint8)
    return crop_square(image, face.box, size)
