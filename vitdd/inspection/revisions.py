"""Reading artifacts as they are now, or as they were at a commit or an experiment."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from vitdd import paths
from vitdd.data.store import MANIFEST, PIXELS
from vitdd.errors import UserError
from vitdd.files import require
from vitdd.manifests import parse_manifest


@contextmanager
def open_at(path: Path, revision: str | None) -> Iterator[IO[bytes]]:
    if revision is None:
        with require(path).open("rb") as file:
            yield file
        return
    import dvc.api  # Slow to import.
    from dvc.exceptions import DvcException

    try:
        with dvc.api.open(path.as_posix(), rev=revision, mode="rb") as file:
            yield file
    except (DvcException, FileNotFoundError):
        raise UserError(
            f"{path} at {revision!r} is not in the DVC cache. Check the name with `dvc exp list` or `git log`, "
            "or get it with `dvc fetch --all-commits`."
        ) from None


def manifest_at(path: Path, revision: str | None) -> tuple[pl.DataFrame, dict[str, Any]]:
    with open_at(path, revision) as file:
        return parse_manifest(io.BytesIO(file.read()), path)


def crops_at(rows: list[int], digest: str, revision: str | None) -> list[np.ndarray]:
    """Face crops by row. `digest` is that of the crops that were labelled."""
    _, info = manifest_at(paths.FACES / MANIFEST, revision)
    if info["digest"] != digest:
        raise UserError("The face crops have changed since they were labelled. Run `dvc repro pseudo_labels`.")
    shape = (*info["size"], 3)
    size, crops = int(np.prod(shape)), []
    with open_at(paths.FACES / PIXELS, revision) as file:
        for row in rows:
            file.seek(row * size)
            crops.append(np.frombuffer(file.read(size), np.uint8).reshape(shape))
    return crops
