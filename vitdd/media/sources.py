"""The pictures that rows of a manifest stand for: image files, or moments of a video."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PIL import Image

from vitdd.base.parallel import ordered_map
from vitdd.media import images
from vitdd.media.folders import VIDEOS, suffix

if TYPE_CHECKING:
    from vitdd.media.video.frame import Frame


# At this shorter side a driver's face has about as many pixels as the largest face input.
VIDEO_SIDE = 480
# Handing a thread one image at a time costs more than a small one takes. Decoded video frames are too large to pile up.
IMAGES_AT_ONCE = 32


class Load(Protocol):
    """Gives the picture as `images.load` does, or raises `images.Unreadable`."""

    def __call__(self, for_size: Sequence[int] | None = None, /) -> Image.Image: ...


def is_video(path: str) -> bool:
    """By its name."""
    return suffix(path) in VIDEOS


def map_pictures[Result](
    work: Callable[[int, Load], Result], root: Path, rows: Iterable[tuple[str, float | None]], side: int = VIDEO_SIDE
) -> Iterator[Result]:
    """`work(number, load)` for each row of path and time, in order, on all cores.

    A video's rows must follow each other in time order, as they do by key. Its frames are shrunk to this shorter side.
    """

    def many(jobs: list[tuple[int, Load]]) -> list[Result]:
        return [work(number, load) for number, load in jobs]

    return chain.from_iterable(ordered_map(many, _jobs(root, rows, side)))


def _jobs(root: Path, rows: Iterable[tuple[str, float | None]], side: int) -> Iterator[list[tuple[int, Load]]]:
    for video, run in groupby(enumerate(rows), lambda row: is_video(row[1][0]) and row[1][0]):
        if video:
            numbers, times = zip(*((number, time or 0) for number, (_, time) in run), strict=True)
            yield from ([job] for job in zip(numbers, _moments(root / video, times, side), strict=True))
        else:
            while batch := list(islice(run, IMAGES_AT_ONCE)):
                yield [(number, partial(images.load, root / path)) for number, (path, _) in batch]


def _moments(file: Path, times: Iterable[float], side: int) -> Iterator[Load]:
    # FFmpeg is slow to import, and stills do without it.
    from vitdd.media.video.reader import Video
    from vitdd.media.video.sampling import at_times

    for frame in at_times(times, Video(str(file)).frames()):
        yield partial(_shown, frame, side)


def _shown(frame: Frame | None, side: int, _: Sequence[int] | None = None) -> Image.Image:
    if frame is None:
        raise images.Unreadable("the video is damaged or has a gap there")
    return frame.image(side)
