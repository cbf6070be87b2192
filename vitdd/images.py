"""The one way from a picture to model input, shared by ingest and the runtime."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 80_000_000
SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".gif",
    ".avif",
    ".ppm",
    ".pgm",
    ".heic",
}

Source = str | os.PathLike[str] | Image.Image | np.ndarray

# `load` refuses oversized images itself, with a reason.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


class Unreadable(Exception):
    """The message is the reason."""


def is_junk(name: str) -> bool:
    """Hidden files, and what macOS and Windows leave in archives."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def printable(path: str) -> str:
    """A path as valid text, even if its name is not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def find_files(folder: Path, suffixes: set[str] = SUFFIXES) -> list[str]:
    """Images, or other files, under `folder`, as sorted relative POSIX paths."""
    found: list[str] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        # Linked folders are followed, except back up the tree.
        here = Path(parent).resolve()
        folders[:] = [f for f in folders if not is_junk(f) and not here.is_relative_to((here / f).resolve())]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += (prefix + f for f in files if os.path.splitext(f)[1].lower() in suffixes and not is_junk(f))
    return sorted(found)


def load(source: Source) -> Image.Image:
    """An upright 8-bit RGB image. Arrays are RGB(A) or grey: uint8, uint16, or floats in 0..1."""
    if isinstance(source, np.ndarray):
        return _to_rgb(_from_array(source))
    try:
        if isinstance(source, Image.Image):
            return _to_rgb(source)
        with Image.open(source) as image:
            return _to_rgb(image)
    except FileNotFoundError:
        raise Unreadable("file is missing") from None
    except UnidentifiedImageError:
        raise Unreadable("empty, or not in an image format that Pillow reads") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Unreadable(str(error)) from None


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)):
        raise Unreadable(f"array of shape {array.shape}; expected height x width, or height x width x 3 or 4")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = np.rint(array * 255).astype(np.uint8)
    elif array.dtype != np.uint8:
        raise Unreadable(f"{array.dtype} pixels of unknown range; expected uint8, uint16, or floats in 0..1")
    return Image.fromarray(array)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise Unreadable(f"{image.width}x{image.height} is over the limit of {MAX_PIXELS:,} pixels")
    image.load()
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        image = _from_array(np.asarray(image).clip(0, 65535).astype(np.uint16))
    elif image.mode == "F":
        image = _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def resize(image: Image.Image, size: Sequence[int]) -> NDArray[np.uint8]:
    """The whole image as model input, (height, width, 3). A phone is a few pixels wide, so sharpness counts."""
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.LANCZOS, reducing_gap=2.0))


def shrink(image: Image.Image, size: Sequence[int]) -> NDArray[np.uint8]:
    """A quicker, softer `resize`, for searching and comparing."""
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.BILINEAR, reducing_gap=2.0))


def crop_square(image: Image.Image, box: Sequence[float], size: int) -> NDArray[np.uint8]:
    """The square around a box (x0, y0, x1, y1), black where it leaves the image."""
    x0, y0, x1, y1 = box[:4]
    side = max(round(x1 - x0), round(y1 - y0), 1)
    left, top = round((x0 + x1 - side) / 2), round((y0 + y1 - side) / 2)
    return resize(image.crop((left, top, left + side, top + side)), (size, size))
