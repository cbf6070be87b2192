"""Cutting a face out: for the teacher's set, the pseudo-labels, the student and the runtime alike."""

from typing import Literal

import numpy as np
from PIL import Image

from vitdd.faces.face import Face
from vitdd.media.images import crop_square, resize

Crop = Literal["aligned", "box"]

# In shares of the crop's side, as emotion data sets have them.
EYES = 0.36
EYES_TO_MOUTH = 0.43


def crop_face(image: Image.Image, face: Face | None, size: int, crop: Crop) -> np.ndarray:
    """(size, size, 3) uint8, which is blank where there is no face. Without landmarks it is the box's square."""
    if face is None:
        return np.zeros((size, size, 3), np.uint8)
    if crop == "aligned" and face.landmarks is not None:
        points = np.array(face.landmarks)
        eyes, mouth = points[:2].mean(0), points[3:].mean(0)
        # Landmarks that lie on each other, or far apart, are not those of this face.
        if 0.15 * face.size < np.linalg.norm(mouth - eyes) < face.size:
            return _aligned(image, eyes, mouth, size)
    return crop_square(image, face.box, size)


def _aligned(image: Image.Image, eyes: np.ndarray, mouth: np.ndarray, size: int) -> np.ndarray:
    """The line from the eyes to the mouth is set upright. That between the eyes is too short in profile to go by."""
    down = (mouth - eyes) / EYES_TO_MOUTH  # The crop's whole height, in the image.
    right = np.array([down[1], -down[0]])
    corner = eyes - EYES * down - right / 2
    # Turned at the face's own resolution and then resized, since turning alone would alias a large face.
    side = max(size, round(float(np.linalg.norm(down))))
    (a, d), (b, e) = right / side, down / side
    matrix = (a, b, corner[0], d, e, corner[1])
    turned = image.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    return resize(turned, (size, size))
