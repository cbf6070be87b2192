"""Writing a picture that may show faces."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from vitdd.base.errors import UserError
from vitdd.base.files import atomic
from vitdd.output.git import keep_out_of_git
from vitdd.output.overwrite import PICTURE_MARK


@contextmanager
def picture_file(path: Path, formats: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """Yields where to write, and the format that the name asks for."""
    kind = path.suffix[1:].lower().replace("jpg", "jpeg")
    if kind not in formats:
        raise UserError(f"Cannot tell the format of {path}. End its name in one of: {', '.join(formats)}.")
    keep_out_of_git(path)
    with atomic(path) as partial:
        yield partial, kind


def save_picture(picture: Image.Image, path: Path) -> None:
    """As PNG or JPEG, marked as ours so that the command may replace it."""
    text = PngInfo()
    text.add_text("Software", PICTURE_MARK)
    with picture_file(path, ("png", "jpeg")) as (file, kind):
        picture.save(file, kind, pnginfo=text, comment=PICTURE_MARK)
