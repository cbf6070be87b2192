"""Taking fewer frames than the footage has."""

import math
from collections.abc import Iterable, Iterator

from vitdd.media.video.frame import Frame

# Timestamps are rounded, to a millisecond at worst.
ROUNDING_S = 0.001
# Cameras slow down in the dark.
LATE_S = 0.5


def at_most[Item](fps: float | None, frames: Iterable[Item]) -> Iterator[Item]:
    """The first frame of each 1/fps of a second. Whatever is not a frame is passed on."""
    last_slot = -1
    for frame in frames:
        if fps and isinstance(frame, Frame):
            slot = math.floor((frame.time_s + ROUNDING_S) * fps)
            if slot == last_slot:
                continue
            last_slot = slot
        yield frame


def at_times(times: Iterable[float], frames: Iterator[Frame]) -> Iterator[Frame | None]:
    """For each of these rising times the first frame from then on, or None if it comes too late to stand for it."""
    frame = next(frames, None)
    for time in times:
        while frame and frame.time_s + ROUNDING_S < time:
            frame = next(frames, None)
        yield frame if frame and frame.time_s < time + max(2 * frame.interval_s, LATE_S) else None
