import numpy as np
import pytest
from PIL import Image

from vitdd.media import images

RGB = np.asarray(Image.fromarray(np.random.default_rng(0).integers(0, 255, (3, 4, 3), np.uint8)).resize((64, 48)))
GREY = np.asarray(Image.fromarray(RGB).convert("L"))
PALETTE = Image.fromarray(RGB).quantize()


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).rotate(90, expand=True).save(path, exif=exif, quality=100, subsampling=0)


@pytest.mark.parametrize(
    ("name", "save", "expected"),
    [
        ("rotated.jpg", rotated, RGB),
        ("rotated.tif", lambda path: Image.fromarray(RGB).rotate(90, expand=True).save(path, tiffinfo={274: 6}), RGB),
        ("grey.png", Image.fromarray(GREY).save, GREY[..., None]),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257).save, GREY[..., None]),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257).save, GREY[..., None]),
        ("palette.png", PALETTE.save, np.asarray(PALETTE.convert("RGB"))),
        ("alpha.png", Image.fromarray(RGB).convert("RGBA").save, RGB),
        ("clear.png", Image.fromarray(np.dstack([RGB, 0 * GREY])).save, 0),
        ("cmyk.jpg", lambda path: Image.fromarray(RGB).convert("CMYK").save(path, quality=100), RGB),
    ],
)
def test_every_kind_of_file_gives_the_same_pixels(tmp_path, name, save, expected):
    save(tmp_path / name)
    pixels = np.asarray(images.load(tmp_path / name))
    assert pixels.shape == RGB.shape
    assert abs(pixels.astype(int) - expected).mean() < 6


@pytest.mark.parametrize("array", [RGB / 255, RGB.astype(np.uint16) * 257, np.dstack([RGB, 255 + 0 * GREY])])
def test_arrays(array):
    assert (np.asarray(images.load(array)) == RGB).all()


@pytest.mark.parametrize("array", [RGB.astype(float), RGB.astype(int), RGB.transpose(2, 0, 1), RGB[:0]])
def test_ambiguous_arrays_are_refused(array):
    with pytest.raises(images.Unreadable, match="expected"):
        images.load(array)


def test_truncated_and_oversized_files_are_refused(tmp_path):
    Image.fromarray(RGB).save(path := tmp_path / "cut.jpg")
    path.write_bytes(path.read_bytes()[:-200])
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for name, reason in (("cut.jpg", "truncated"), ("huge.png", "over the limit"), ("none.jpg", "missing")):
        with pytest.raises(images.Unreadable, match=reason):
            images.load(tmp_path / name)
