"""Inputs of any size for the benchmarks."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vitdd.base.labels import ACTIVITIES, EMOTIONS
from vitdd.demo.cabin import draw_scene
from vitdd.demo.people import Look, draw_portrait
from vitdd.media import images
from vitdd.media.folders import find_images

# Width and height: State Farm's frames, and a dashcam's.
FRAME_SIZES = ((640, 480), (1920, 1080))
DRIVERS = 20


def at_size(files: Sequence[Path], size: tuple[int, int], out: Path) -> list[Path]:
    """Copies of the frames, saved again if their size differs."""
    out.mkdir(parents=True)
    copies = [out / f"{number:06}.jpg" for number in range(len(files))]
    for file, copy in zip(files, copies, strict=True):
        if (image := images.load(file)).size == size:
            shutil.copyfile(file, copy)
        else:
            image.resize(size).save(copy, quality=90)
    return copies


def spread(folder: Path, count: int) -> list[Path]:
    """Images from all over a folder."""
    names = find_images(folder)
    return [folder / name for name in names[:: max(1, len(names) // count)][:count]]


def write_clip(path: Path, pictures: Sequence[Image.Image], frames: int, fps: int = 30) -> None:
    """H.264 at a dashcam's bit rate, showing the pictures in turn. A change at every frame is the hard case."""
    planes = [av.VideoFrame.from_image(picture).reformat(format="yuv420p") for picture in pictures]
    width, height = pictures[0].size
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", fps, {"preset": "veryfast"}, bit_rate=8 * width * height)
        stream.width, stream.height = width, height
        for number in range(frames):
            frame = planes[number % len(planes)]
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def draw_drivers(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    for driver in range(DRIVERS):
        look = Look.random(rng)
        for activity in ACTIVITIES:
            picture = draw_scene(look, activity, "happy", rng)
            _save_copies(picture, folder / f"d{driver}" / activity, range(count // DRIVERS // len(ACTIVITIES)))


def draw_faces(folder: Path, count: int) -> None:
    """A hundredth of them are for validation."""
    rng, each = np.random.default_rng(0), count // len(EMOTIONS)
    for emotion in EMOTIONS:
        for part in range(100):
            split = "train" if part else "val"
            _save_copies(draw_portrait(emotion, rng), folder / split / emotion, range(part, each, 100))


def _save_copies(picture: Image.Image, folder: Path, numbers: range) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    picture.save(first := folder / f"{numbers[0]}.jpg")
    for number in numbers[1:]:
        shutil.copyfile(first, folder / f"{number}.jpg")
