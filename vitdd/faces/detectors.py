"""Face detectors."""

from typing import Protocol

import numpy as np
from PIL import Image

from vitdd.base.errors import UserError
from vitdd.base.onnx_session import create_session
from vitdd.faces.face import Face
from vitdd.media.images import shrink

# The cascade ships with scikit-image, so these bytes stand in for a model file.
CASCADE_MODEL = b"cascade"
# The network needs sides that are multiples of this.
STRIDE = 32


class Detector(Protocol):
    """Finds all the faces in an image. Several threads may call it at once."""

    provider: str  # what it runs on
    has_landmarks: bool

    def __call__(self, image: Image.Image) -> list[Face]: ...


def _faces(found: np.ndarray, landmarks: np.ndarray | None, scale: np.ndarray, image: Image.Image) -> list[Face]:
    """From (faces, 5) of x0, y0, x1, y1 and a score, and (faces, 5, 2) points, in the pixels that were searched."""
    # Detectors let boxes run past the edges.
    boxes = (found[:, :4] * np.tile(scale, 2)).clip(0, image.size * 2).tolist()
    faces = []
    for number, (x0, y0, x1, y1) in enumerate(boxes):
        points = None if landmarks is None else tuple((x, y) for x, y in (landmarks[number] * scale).tolist())
        faces.append(Face((x0, y0, x1, y1), float(found[number, 4]), points))
    return faces


def _scaled(image: Image.Image, long_side: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels to search, and the factors that map a point in them back to the image."""
    width, height = (max(1, round(side * long_side / max(image.size))) for side in image.size)
    return shrink(image, (height, width)), np.array([image.width / width, image.height / height])


class Insightface:
    """An SCRFD or RetinaFace file from one of insightface's packs."""

    def __init__(self, model: bytes, size: int, threshold: float, gpu: bool, threads: int) -> None:
        from insightface.model_zoo.scrfd import SCRFD  # Slow to import, and the demo does without.

        try:
            session = create_session(model, gpu, threads)
        except Exception:  # ONNX Runtime's errors share no base class.
            session = None
        if session is None or len(session.get_outputs()) not in (6, 9, 10, 15):
            raise UserError("The detector file is damaged or is not SCRFD or RetinaFace. Use a pack's det_*.onnx.")
        self.model, self.threshold = SCRFD(session=session), threshold
        self.size = max(self.model.static_input_size or [size])
        self.has_landmarks: bool = self.model.use_kps
        self.provider: str = session.get_providers()[0]

    def __call__(self, image: Image.Image) -> list[Face]:
        pixels, scale = _scaled(image, self.size)
        # One pass at the frame's own shape; insightface's default is two square ones.
        height, width, _ = pixels.shape
        bgr = pixels[..., ::-1]
        canvas = np.pad(bgr, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)))
        boxes, landmarks = self.model.detect(canvas, canvas.shape[1::-1], det_thresh=self.threshold)
        return _faces(boxes, landmarks, scale, image)


class Cascade:
    """scikit-image's frontal cascade: enough for the demo's drawn faces, not for real ones."""

    provider = "scikit-image"
    has_landmarks = False

    def __init__(self, size: int) -> None:
        from skimage import data, feature

        self.cascade, self.size = feature.Cascade(data.lbp_frontal_face_cascade_filename()), size

    def __call__(self, image: Image.Image) -> list[Face]:
        pixels, scale = _scaled(image, self.size)
        found = self.cascade.detect_multi_scale(pixels, 1.15, 1, (24, 24), (72, 72), min_neighbor_number=2)
        boxes = [[f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"], 1] for f in found]
        return _faces(np.reshape(boxes, (-1, 5)), None, scale, image)


def create_detector(model: bytes, size: int, threshold: float, gpu: bool = False, threads: int = 1) -> Detector:
    """`model` is an ONNX file's bytes, or CASCADE_MODEL. Images are searched with a long side of `size`."""
    return Cascade(size) if model == CASCADE_MODEL else Insightface(model, size, threshold, gpu, threads)
