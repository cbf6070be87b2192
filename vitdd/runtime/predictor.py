"""Classifying images with an exported model, without torch."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL import Image

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS, NO_FACE
from vitdd.base.parallel import ordered_map
from vitdd.faces.crop import crop_face
from vitdd.media import images
from vitdd.media.folders import find_images, printable
from vitdd.media.images import Source
from vitdd.media.sources import VIDEO_SIDE
from vitdd.runtime.blocked import is_blocked
from vitdd.runtime.model_file import Engine, ModelFile, run_one

if TYPE_CHECKING:  # FFmpeg is slow to import, and stills do without it.
    from vitdd.media.video.frame import Frame

UNLIKE_TRAINING = "unlike the training footage"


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
    novelty: float | None = None  # as a share of the model's threshold; None where the model did not run

    def refused(self, status: str, reason: str) -> Self:
        """The same frame, not judged after all."""
        return replace(self, status=status, reason=reason, activity=None, confidence=None, emotion=None)


@dataclass(frozen=True)
class Look:
    """A prediction, with the model's input if the frame could be read."""

    prediction: Prediction
    pixels: np.ndarray | None = None


class Predictor:
    """
    >>> predictor = Predictor("artifacts/models/edge.onnx")
    >>> predictor("photo.jpg").activity
    >>> for prediction in predictor.stream("footage/"): ...
    """

    def __init__(
        self, model: str | os.PathLike[str] | ModelFile | None = None, emotion: bool = False, gpu: bool = False
    ) -> None:
        """`model` defaults to the workspace's edge model, or to its student when `emotion` is asked for."""
        default = paths.STUDENT_ONNX if emotion else paths.EDGE_ONNX
        self.file = model if isinstance(model, ModelFile) else ModelFile(Path(model or default), gpu)
        self.path, self.card, self.emotion = self.file.path, self.file.card, emotion
        self.classes = self.card.classes
        if emotion and not self.card.emotions:
            raise UserError(f"{self.path} has no emotion output. Use a vitdd.onnx trained with `vitdd use --faces`.")

    @cached_property
    def info(self) -> dict[str, Any]:
        """The model card, as plain data."""
        return asdict(self.card)

    def __call__(self, source: Source) -> Prediction:
        """One file, Pillow image or array, as soon as several cores can judge it."""
        return self.look(source).prediction

    def on_one_core(self, source: Source) -> Prediction:
        """The same result. With frames to spare, one frame on each core is quicker than all cores on one."""
        return self.look(source, self.file.one_core).prediction

    def look(self, source: Source, engine: Engine | None = None) -> Look:
        """For a monitor, which also compares each frame with the last."""
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            small = images.load(source, self.card.frame_size)
            image = images.load(source) if path and self.card.face else small  # A face needs every pixel.
        except images.Unreadable as error:
            return Look(Prediction(path, "unreadable", reason=str(error)))
        frame = images.resize(small, self.card.frame_size)
        if is_blocked(frame):
            return Look(Prediction(path, "blocked", reason="the camera is dark or covered"), frame)
        return Look(self._judge(path, image, frame, engine or self.file.several_cores), frame)

    def look_at_video(self, frame: Frame, engine: Engine | None = None) -> Look:
        """As `look`, with no more of a video's frame converted than the model needs."""
        if self.card.face:
            return self.look(frame.image(max(VIDEO_SIDE, min(self.card.frame_size))), engine)
        return self.look(frame.for_size(self.card.frame_size), engine)

    def _judge(self, path: str | None, image: Image.Image, frame: np.ndarray, engine: Engine) -> Prediction:
        face = self.face(image, engine)
        outputs = run_one(engine.session, frame, face)
        probabilities = dict(zip(self.classes, outputs["probabilities"].tolist(), strict=True))
        activity = self.classes[outputs["probabilities"].argmax()]
        emotion = None
        if self.emotion:
            blank = face is not None and not face.any()
            emotion = NO_FACE if blank else EMOTIONS[outputs["emotion"][: len(EMOTIONS)].argmax()]
        novelty = float(np.nan_to_num(outputs["novelty"], nan=np.inf)) / self.card.novelty_threshold
        prediction = Prediction(path, "ok", activity, probabilities[activity], probabilities, None, emotion, novelty)
        if novelty > 1:
            return prediction.refused("unfamiliar", UNLIKE_TRAINING)
        # After the novelty, since another car's windows would pass for glare too.
        if self.card.glare and self.card.glare.hides(frame):
            return prediction.refused("blocked", "glare hides the driver")
        return prediction

    def strangeness(self, sample: list[Image.Image]) -> float:
        """The median novelty, for choosing among cameras. A dark one ranks between the familiar and the unfamiliar."""
        novelties = [prediction.novelty for prediction in self.stream(sample)]
        limit = self.card.sustained_novelty
        return float(np.median([1 if novelty is None else novelty / limit for novelty in novelties]))

    def face(self, image: Image.Image, engine: Engine | None = None) -> np.ndarray | None:
        """The model's face input, (size, size, 3), cut as it was in training. None if it takes none."""
        detector = (engine or self.file.one_core).detector
        if not (detector and self.card.face):
            return None
        face = self.card.face.place.choose(detector(image), image)
        return crop_face(image, face, self.card.face.size, self.card.face.crop)

    def stream(self, sources: Source | Iterable[Source]) -> Iterator[Prediction]:
        """Files, folders, images and arrays, in order, on all cores. Only a few are in memory at once."""
        return ordered_map(self.on_one_core, expand(sources))

    def predict(self, sources: Source | Iterable[Source]) -> list[Prediction]:
        """As `stream`, all at once."""
        return list(self.stream(sources))

    @cached_property
    def columns(self) -> dict[str, type]:
        """The names and types of the columns of `row`."""
        columns: dict[str, type] = {"path": str, "status": str, "activity": str, "confidence": float}
        columns |= {f"p_{name}": float for name in self.classes}
        columns["reason"] = str
        if self.emotion:
            columns["emotion"] = str
        return columns

    def row(self, prediction: Prediction) -> dict[str, Any]:
        """A prediction as a row with `columns`."""
        values = vars(prediction) | {f"p_{name}": value for name, value in prediction.probabilities.items()}
        values["path"] = prediction.path and printable(prediction.path)
        return {name: values.get(name) for name in self.columns}


def expand(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Single images: a folder gives its image files, and a 4-D array its frames."""
    if isinstance(sources, str | os.PathLike):
        if os.path.isdir(sources):
            yield from (os.path.join(sources, name) for name in find_images(Path(sources)))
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
