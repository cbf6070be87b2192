"""Turning a stream's timestamps into times that only rise."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

# H.264 and H.265 reorder at most this many frames.
REORDER = 16
# A key frame that starts an open group is stamped a few frames early at most.
REORDER_KEY = 4

Timed = tuple[float, Any]  # seconds, and an av.VideoFrame


def continuous(pictures: Iterable[Any], interval: float) -> Iterator[Timed]:
    """Where recordings were joined, the clock starts again; time goes on. A frame without a stamp follows the last."""
    offset, newest = 0.0, None
    for picture in pictures:
        following = 0.0 if newest is None else newest + interval
        time = following if picture.time is None else picture.time + offset
        slack = (REORDER_KEY if picture.key_frame else REORDER + 1) * interval
        if newest is not None and time < newest - slack:
            offset, time = offset + following - time, following
        newest = time if newest is None else max(newest, time)
        yield time, picture


def in_order(timed: Iterable[Timed], look_ahead: int) -> Iterator[Timed]:
    """Decoders give pictures in order, but AVI, and files made from it, stamp them in the order of their storage.

    So the earliest picture takes the earliest time. A time that is given twice keeps only its first picture.
    """
    last = None
    for time, picture in _sorted_times(timed, look_ahead):
        if last is None or time > last:
            last = time
            yield time, picture


def _sorted_times(timed: Iterable[Timed], look_ahead: int) -> Iterator[Timed]:
    times: list[float] = []
    pictures: deque[Any] = deque()
    for time, picture in timed:
        heapq.heappush(times, time)
        pictures.append(picture)
        if len(pictures) > look_ahead:
            yield heapq.heappop(times), pictures.popleft()
    yield from zip(sorted(times), pictures, strict=True)
