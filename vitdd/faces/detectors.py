"""Face detectors. Each returns (faces, 5): x0, y0, x1, y1 and a score, in the image's pixels."""

from typing import Protocol

import numpy as np
from PIL import Image

from vitdd.errors import UserError
from vitdd.images import shrink
from vitdd.onnx_session import create_session

# The cascade ships with scikit-image, so these bytes stand in for a model file.
CASCADE_MODEL = b"cascade"


class Detector(Protocol):
    provider: str

    def __call__(self, image: Image.Image) -> np.ndarray: ...


def _scaled(image: Image.Image, long_side: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels to search, and the factors that map a box in them back to the image."""
    width, height = (max(1, round(side * long_side / max(image.size))) for side in image.size)
    return shrink(image, (height, width)), np.array([image.width / width, image.height / height] * 2 + [1])


class Insightface:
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
        self.provider: str = session.get_providers()[0]

    def __call__(self, image: Image.Image) -> np.ndarray:
        pixels, scale = _scaled(image, self.size)
        # One pass at the frame's own shape; insightface's default is two square ones.
        canvas = np.zeros((-(-pixels.shape[0] // 32) * 32, -(-pixels.shape[1] // 32) * 32, 3), np.uint8)
        canvas[: pixels.shape[0], : pixels.shape[1]] = pixels[..., ::-1]
        boxes, _ = self.model.detect(canvas, canvas.shape[1::-1], det_thresh=self.threshold)
        return np.asarray(boxes * scale)


class Cascade:
    """scikit-image's frontal cascade: enough for the demo's drawn faces, not for real ones."""

    provider = "scikit-image"

    def __init__(self, size: int) -> None:
        from skimage import data, feature

        self.cascade, self.size = feature.Cascade(data.lbp_frontal_face_cascade_filename()), size

    def __call__(self, image: Image.Image) -> np.ndarray:
        pixels, scale = _scaled(image, self.size)
        found = self.cascade.detect_multi_scale(pixels, 1.15, 1, (24, 24), (72, 72), min_neighbor_number=2)
        boxes = [[f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"], 1] for f in found]
        return np.asarray(np.reshape(boxes, (-1, 5)) * scale)


def create_detector(model: bytes, size: int, threshold: float, gpu: bool = False, threads: int = 1) -> Detector:
    return Cascade(size) if model == CASCADE_MODEL else Insightface(model, size, threshold, gpu, threads)
