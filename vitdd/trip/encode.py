"""Writing H.264 in MP4."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, BinaryIO

import av
from PIL import Image

CLOCK = Fraction(1, 90000)
# In fragments of two seconds, so that a file that was cut short still plays.
FRAGMENTS = {"movflags": "empty_moov+default_base_moof", "frag_duration": "2000000", "flush_packets": "1"}

Write = Callable[[float, Image.Image], None]


@contextmanager
def video_writer(file: BinaryIO, preset: str) -> Iterator[Write]:
    """Yields `write(time, image)`. Frames keep their own times, and are scaled to the first one's size."""
    with av.open(file, "w", format="mp4", container_options=FRAGMENTS) as container:
        options = {"preset": preset, "tune": "zerolatency", "crf": "26"}
        stream: Any = container.add_stream("h264", options=options, time_base=CLOCK)

        def write(time: float, image: Image.Image) -> None:
            encoder = stream.codec_context
            if not encoder.is_open:
                encoder.width, encoder.height = (max(2, side // 2 * 2) for side in image.size)
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = round(time / CLOCK), CLOCK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())
