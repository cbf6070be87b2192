"""Cutting the teacher's faces as drivers' faces are cut, whatever margin and tilt their data set gave them."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from vitdd.faces.crop import crop_face
from vitdd.faces.detectors import Detector
from vitdd.faces.face import Face
from vitdd.media import images

# A portrait's one face is large, so a small search finds it.
DETECT_SIZE = 96
THRESHOLD = 0.3
# The detector misses a face that fills its picture, so it gets this much room on each side.
MARGIN = 0.4


def cut_portrait(image: Image.Image, box: Sequence[float] | None, size: int, detector: Detector) -> np.ndarray:
    """(size, size, 3) of the face in `box`, or in the middle. If none is found, the picture is taken as it is."""
    x0, y0, x1, y1 = box or (0, 0, *image.size)
    room = round(MARGIN * max(x1 - x0, y1 - y0))
    roomy = image.crop((x0 - room, y0 - room, x1 + room, y1 + room)) if box else ImageOps.expand(image, room)

    def off_centre(face: Face) -> float:
        return math.dist(face.centre(roomy.size), (0.5, 0.5))

    face = min(detector(roomy), key=off_centre, default=None)
    if face and face.landmarks and off_centre(face) < 0.2:
        return crop_face(roomy, face, size, "aligned")
    return images.crop_square(image, box, size) if box else images.resize(image, (size, size))
