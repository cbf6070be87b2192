"""A decoded frame, and showing it as a player would."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vitdd.base.errors import UserError
from vitdd.media.images import REDUCING_GAP

UNSPECIFIED = 2  # FFmpeg's number for an unknown colour property
# By the signs of the display matrix's upper left 2x2 entries.
TURNS = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
QUARTER_TURNS = {turn for (upright, *_), turn in TURNS.items() if not upright}


class _Converters(threading.local):
    """Setting one up costs more than a conversion, and threads cannot share it."""

    def __init__(self) -> None:
        self.own = VideoReformatter()


_converters = _Converters()


@dataclass(frozen=True)
class Frame:
    """Its pixels are converted only when asked for, so a frame that is passed over costs little."""

    time_s: float
    interval_s: float  # the footage's usual time between frames
    source: str
    picture: Any  # av.VideoFrame
    pixel_aspect: float = 1.0
    turn: Image.Transpose | None = None

    def image(self, short_side: int | None = None) -> Image.Image:
        """Upright RGB with square pixels; shrunk, if need be, to this shorter side."""
        width, height = self._shown_size
        scale = min(1, (short_side or min(width, height)) / min(width, height))
        return self._converted((max(1, round(width * scale)), max(1, round(height * scale))))

    def for_size(self, size: Sequence[int]) -> Image.Image:
        """As `image`, if it will only be resized to this height and width. FFmpeg is quicker at a large step."""
        if min(self._shown_size) <= REDUCING_GAP * min(size):
            return self.image()
        height, width = size
        return self._converted((height, width) if self.turn in QUARTER_TURNS else (width, height))

    @property
    def _shown_size(self) -> tuple[float, float]:
        """Width and height in square pixels, before any turn."""
        return self.picture.width * max(self.pixel_aspect, 1), self.picture.height / min(self.pixel_aspect, 1)

    def _converted(self, size: tuple[int, int]) -> Image.Image:
        picture = self.picture
        # These tags change no pixel here, but FFmpeg refuses the odd values that some cameras write.
        picture.color_trc = picture.color_primaries = UNSPECIFIED
        try:
            rgb = _converters.own.reformat(picture, *size, "rgb0", interpolation="AREA", threads=1).planes[0]
        except av.FFmpegError:
            raise UserError(
                f"{self.source} is in a colour space that FFmpeg cannot convert. Export it as ordinary H.264."
            ) from None
        image = Image.frombytes("RGB", size, rgb, "raw", "RGBX", rgb.line_size)  # type: ignore[arg-type]
        return image if self.turn is None else image.transpose(self.turn)


def turn_of(picture: Any) -> Image.Transpose | None:
    """What the frame's tags say about rotation and mirroring, to the nearest quarter turn."""
    tag = picture.side_data.get("DISPLAYMATRIX")
    if tag is None:
        return None
    corner = np.frombuffer(bytes(tag), np.int32)[[0, 1, 3, 4]].astype(float)
    is_upright = abs(corner[0]) >= abs(corner[1])
    a, b, c, d = np.sign(corner).astype(int).tolist()
    return TURNS.get((a, 0, 0, d) if is_upright else (0, b, c, 0))
