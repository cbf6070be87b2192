"""The one way from a picture to model input, shared by ingest and the runtime."""

import os
import warnings
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from vitdd.media.folders import UNSUPPORTED, VIDEOS, suffix

MAX_PIXELS = 80_000_000
# 10-, 12- and 14-bit cameras fill only the low bits of a 16-bit file, and do not say how many.
SHALLOW = 2**14
ORIENTATION = 0x0112
# A picture is first shrunk by a quick, whole factor, but to no less than this many times the size that is wanted.
REDUCING_GAP = 2
# A JPEG is decoded with no fewer pixels on a side than this, below which its fingerprint would drift.
LEAST_DECODED = 96

Source = str | os.PathLike[str] | Image.Image | np.ndarray

# `load` refuses oversized images itself, with a reason.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


class Unreadable(Exception):
    """The message is the reason."""


def load(source: Source, for_size: Sequence[int] | None = None) -> Image.Image:
    """An upright 8-bit RGB image. Arrays are RGB(A) or grey: uint8, uint16, or floats in 0..1.

    If it will only be resized to `for_size`, a JPEG is decoded no larger than that needs.
    """
    if isinstance(source, np.ndarray):
        return _to_rgb(_from_array(source))
    try:
        if isinstance(source, Image.Image):
            return _to_rgb(source)
        _check_kind(suffix(os.fspath(source)))
        with _open(source) as image:
            _check_area(image)
            if for_size and image.format == "JPEG" and image.getexif().get(ORIENTATION, 1) == 1:
                height, width = for_size
                image.draft(None, (max(width, LEAST_DECODED), max(height, LEAST_DECODED)))
            return _to_rgb(image)
    except FileNotFoundError:
        raise Unreadable("file is missing") from None
    except UnidentifiedImageError:
        raise Unreadable("empty, or not in an image format that Pillow reads") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        raise Unreadable(str(error)) from None


def _open(path: str | os.PathLike[str]) -> Image.Image:
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        # Phones also save HEIF under other names. Its decoder is large, and a deployment may lack it.
        if not find_spec("pillow_heif"):
            raise Unreadable("not in an image format that Pillow reads; HEIF needs `pip install pillow-heif`") from None
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(path)


def _check_kind(kind: str) -> None:
    if kind in VIDEOS:
        raise Unreadable("a video, which `vitdd monitor` takes")
    if kind in UNSUPPORTED:
        raise Unreadable(f"a {kind} file; convert it to JPEG or PNG")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)):
        raise Unreadable(f"array of shape {array.shape}; expected height x width, or height x width x 3 or 4")
    if array.dtype == np.uint16:
        _check_depth(int(array.max()))
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        array = np.rint(array * 255).astype(np.uint8)
    elif array.dtype != np.uint8:
        raise Unreadable(f"{array.dtype} pixels of unknown range; expected uint8, uint16, or floats in 0..1")
    return Image.fromarray(array)


def _check_depth(brightest: int) -> None:
    if 0 < brightest < SHALLOW:
        raise Unreadable(
            f"16-bit pixels that use only {brightest.bit_length()} bits, so their range is unknown; "
            "scale them to 0..65535, or save them with 8 bits"
        )


def _check_area(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Unreadable(f"{image.width}x{image.height} is over the limit of {MAX_PIXELS:,} pixels")


def _to_rgb(image: Image.Image) -> Image.Image:
    _check_area(image)
    # Pillow keeps only the high byte of 16-bit colour, and forgets the depth once it has.
    deep = any(";16" in str(tile.args) for tile in getattr(image, "tile", ())) and image.format != "BMP"
    image.load()
    if deep and image.mode in ("RGB", "RGBA"):
        _check_depth(256 * int(np.asarray(image)[..., :3].max()))
    if image.getexif().get(ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        levels = np.asarray(image)
        fits = levels.min() >= 0 and levels.max() <= 65535
        image = _from_array(levels.astype(np.uint16) if fits else levels)
    elif image.mode == "F":
        image = _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def resize(image: Image.Image, size: Sequence[int]) -> NDArray[np.uint8]:
    """The whole image as model input, (height, width, 3). A phone is a few pixels wide, so sharpness counts."""
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.LANCZOS, reducing_gap=REDUCING_GAP))


def shrink(image: Image.Image, size: Sequence[int]) -> NDArray[np.uint8]:
    """A quicker, softer `resize`, for searching and comparing."""
    return np.asarray(image.resize((size[1], size[0]), Image.Resampling.BILINEAR, reducing_gap=REDUCING_GAP))


def crop_square(image: Image.Image, box: Sequence[float], size: int) -> NDArray[np.uint8]:
    """The square around a box (x0, y0, x1, y1), black where it leaves the image."""
    x0, y0, x1, y1 = box[:4]
    side = max(round(x1 - x0), round(y1 - y0), 1)
    left, top = round((x0 + x1 - side) / 2), round((y0 + y1 - side) / 2)
    return resize(image.crop((left, top, left + side, top + side)), (size, size))
