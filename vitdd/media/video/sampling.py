"""Taking fewer frames than the footage has."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

from vitdd.media.video.frame import Frame

Item = TypeVar("Item")
# Timestamps are rounded, to a millisecond at worst.
ROUNDING_S = 0.001


def at_most(fps: float | None, frames: Iterable[Item]) -> Iterator[Item]:
    """The first frame of each 1/fps of a second. Whatever is not a frame is passed on."""
    last_slot = -1
    for frame in frames:
        if fps and isinstance(frame, Frame):
            slot = math.floor((frame.time_s + ROUNDING_S) * fps)
            if slot == last_slot:
                continue
            last_slot = slot
        yield frame
