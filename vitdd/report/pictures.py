"""Writing a picture that may show faces."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vitdd.errors import UserError
from vitdd.files import atomic
from vitdd.git import keep_out_of_git


@contextmanager
def picture_file(path: Path, formats: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """Yields where to write, and the format that the name asks for."""
    kind = path.suffix[1:].lower().replace("jpg", "jpeg")
    if kind not in formats:
        raise UserError(f"Cannot tell the format of {path}. End its name in one of: {', '.join(formats)}.")
    keep_out_of_git(path)
    with atomic(path) as partial:
        yield partial, kind
