"""Classifying images with an exported model, without torch."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vitdd import images, paths
from vitdd.errors import UserError
from vitdd.faces.crop import choose, crop_face
from vitdd.faces.detectors import Detector
from vitdd.images import Source
from vitdd.labels import EMOTIONS, NO_FACE
from vitdd.onnx_session import CUDA
from vitdd.parallel import cores, ordered_map
from vitdd.runtime.blocked import is_blocked
from vitdd.runtime.model_file import ModelFile, run_one

__all__ = ["Prediction", "Predictor", "UserError"]

# One small frame has too little work for more.
MAX_THREADS = 4


@dataclass(frozen=True)
class Prediction:
    """`activity`, `confidence` and `emotion` are None unless `status` is ok."""

    path: str | None
    status: str  # ok, blocked, unfamiliar or unreadable
    activity: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)  # empty where the model did not run
    reason: str | None = None  # why the status is not ok
    emotion: str | None = None


class Predictor:
    """
    >>> predictor = Predictor("artifacts/models/edge.onnx")
    >>> predictor("photo.jpg").activity
    >>> for prediction in predictor.stream("footage/"): ...
    """

    def __init__(self, model: str | os.PathLike[str] | None = None, emotion: bool = False, gpu: bool = False) -> None:
        """`model` defaults to the workspace's edge model, or to its student when `emotion` is asked for."""
        self.path = Path(model) if model else paths.STUDENT_ONNX if emotion else paths.EDGE_ONNX
        self._model = ModelFile(self.path, gpu)
        self.info, self.emotion = self._model.info, emotion
        self.classes: list[str] = self.info["classes"]
        if emotion and not self.info["emotions"]:
            raise UserError(f"{self.path} has no emotion output. Use a vitdd.onnx trained with `vitdd use --faces`.")
        self._detector = self._model.detector()

    def __call__(self, source: Source) -> Prediction:
        """One file, Pillow image or array, as soon as several cores can judge it."""
        return self._judge(source, *self._threaded)

    def on_one_core(self, source: Source) -> Prediction:
        """The same result. With frames to spare, one frame on each core is quicker than all cores on one."""
        return self._judge(source, self._model.session, self._detector)

    @cached_property
    def _threaded(self) -> tuple[Any, Detector | None]:
        threads = min(cores(), MAX_THREADS)
        if threads == 1 or self._model.session.get_providers()[0] == CUDA:
            return self._model.session, self._detector
        return self._model.threaded_session(threads), self._model.detector(threads)

    def _judge(self, source: Source, session: Any, detector: Detector | None) -> Prediction:
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            image = images.load(source)
        except images.Unreadable as error:
            return Prediction(path, "unreadable", reason=str(error))
        frame = images.resize(image, self.info["frame_size"])
        if is_blocked(frame):
            return Prediction(path, "blocked", reason="the camera is dark or covered")
        face = self.face(image, detector)
        outputs = run_one(session, frame, face)
        probabilities = dict(zip(self.classes, outputs["probabilities"].tolist(), strict=True))
        if not outputs["novelty"] <= self.info["novelty_threshold"]:  # NaN is unfamiliar too.
            return Prediction(path, "unfamiliar", probabilities=probabilities, reason="unlike the training footage")
        activity = self.classes[outputs["probabilities"].argmax()]
        emotion = None
        if self.emotion:
            emotion = NO_FACE if face is not None and not face.any() else EMOTIONS[outputs["emotion"][:-1].argmax()]
        return Prediction(path, "ok", activity, probabilities[activity], probabilities, emotion=emotion)

    def face(self, image: Image.Image, detector: Detector | None = None) -> np.ndarray | None:
        """The model's face input: the face nearest to where drivers sat in training. None if it takes none."""
        if not (detector := detector or self._detector):
            return None
        box = choose(detector(image), image.size, self.info["face"]["near"])
        return crop_face(image, box, self.info["face"]["size"])

    def stream(self, sources: Source | Iterable[Source]) -> Iterator[Prediction]:
        """Files, folders, images and arrays, in order, on all cores. Only a few are in memory at once."""
        return ordered_map(self.on_one_core, expand(sources))

    def predict(self, sources: Source | Iterable[Source]) -> list[Prediction]:
        return list(self.stream(sources))

    @cached_property
    def columns(self) -> dict[str, type]:
        names = {"path": str, "status": str, "activity": str, "confidence": float}
        return (
            names
            | {f"p_{name}": float for name in self.classes}
            | {"reason": str}
            | ({"emotion": str} if self.emotion else {})
        )

    def row(self, prediction: Prediction) -> dict[str, Any]:
        """A prediction as a row with `columns`."""
        values = vars(prediction) | {f"p_{name}": value for name, value in prediction.probabilities.items()}
        values["path"] = prediction.path and images.printable(prediction.path)
        return {name: values.get(name) for name in self.columns}


def expand(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Single images: a folder gives its image files, and a 4-D array its frames."""
    if isinstance(sources, str | os.PathLike):
        if os.path.isdir(sources):
            yield from (os.path.join(sources, name) for name in images.find_files(Path(sources)))
        else:
            yield sources
    elif isinstance(sources, Image.Image):
        # Decoded here: Pillow's lazy loading is not safe across threads, and the caller may close the file.
        try:
            yield images.load(sources).copy()
        except images.Unreadable:
            yield sources
    elif isinstance(sources, np.ndarray) and sources.ndim != 4:
        yield sources.copy()  # A camera loop may reuse its buffer while this frame waits.
    elif isinstance(sources, Iterable):
        for source in sources:
            yield from expand(source)
    else:
        raise UserError(f"Cannot predict on a {type(sources).__name__}. Give paths, Pillow images or NumPy arrays.")
