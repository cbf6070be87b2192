"""The annotated video, and hiding faces in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image, ImageDraw

from vitdd.base.files import atomic
from vitdd.faces.detectors import Detector
from vitdd.runtime.policy import Event
from vitdd.runtime.predictor import Prediction

CLOCK = Fraction(1, 90000)
GREEN, GREY, AMBER, RED = "#1b7f4b", "#555b66", "#a86400", "#c62828"


def hide_faces(image: Image.Image, detector: Detector) -> Image.Image:
    """Blur each head beyond recognition. Where no face is found one may have been missed, so all of the frame is."""
    image, boxes = image.copy(), np.reshape([face.box for face in detector(image)], (-1, 4))
    margins = 0.4 * (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True) * [-1, -1, 1, 1]
    regions = (boxes + margins).clip(0, image.size * 2).astype(int) if len(boxes) else np.array([[0, 0, *image.size]])
    for x0, y0, x1, y1 in regions.tolist():
        if x1 > x0 and y1 > y0:
            cells = (5, 5) if len(boxes) else (16, 12)
            small = image.crop((x0, y0, x1, y1)).resize(cells, Image.Resampling.BOX)
            image.paste(small.resize((x1 - x0, y1 - y0)), (x0, y0))
    return image


def banner(image: Image.Image, prediction: Prediction, ongoing: list[Event], counted: list[str]) -> Image.Image:
    """A copy of the frame with its verdict along the bottom."""
    text, colour = prediction.status, GREY
    if prediction.activity:
        text = f"{prediction.activity} {prediction.confidence:.0%}"
        colour = AMBER if prediction.activity in counted else GREEN
    if level := max((event.level for event in ongoing), default=0):
        text, colour = f"ALERT {level}   {text}", RED
    image, height = image.copy(), max(16, image.height // 12)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, image.height - height, image.width, image.height), colour)
    draw.text((height / 3, image.height - height / 2), text, "white", anchor="lm", font_size=0.65 * height)
    return image


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[float, Image.Image], None]]:
    """Yields `write(time, image)`. Frames keep their own times."""
    with atomic(path) as partial, av.open(str(partial.absolute()), "w", format="mp4") as container:
        stream: Any = container.add_stream("h264", options={"preset": "ultrafast", "crf": "26"}, time_base=CLOCK)

        def write(time: float, image: Image.Image) -> None:
            if not stream.codec_context.is_open:
                stream.codec_context.width, stream.codec_context.height = (side // 2 * 2 for side in image.size)
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = round(time / CLOCK), CLOCK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())
