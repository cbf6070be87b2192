"""Reading artifacts as they are now, or as they were at a commit or an experiment."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.files import require
from vitdd.base.text import some
from vitdd.output.git import git
from vitdd.store.manifests import by_key, parse_manifest
from vitdd.store.pixels import MANIFEST, PIXELS


@contextmanager
def open_at(path: Path, revision: str | None) -> Iterator[IO[bytes]]:
    """An artifact for reading, from the DVC cache unless `revision` is None."""
    if revision is None:
        with require(path).open("rb") as file:
            yield file
        return
    _check_revision(revision)
    import dvc.api  # Slow to import.
    from dvc.exceptions import DvcException

    try:
        with dvc.api.open(path.as_posix(), rev=revision, mode="rb") as file:
            yield file
    except (DvcException, FileNotFoundError):
        raise UserError(
            f"{path} at {revision!r} is not in the DVC cache. If it was built there, "
            "get it with `dvc fetch --all-commits`."
        ) from None


def _check_revision(revision: str) -> None:
    """Say so if git knows no such name, since fetching would not help then."""
    if not git(Path.cwd(), "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}").returncode:
        return
    references = git(Path.cwd(), "for-each-ref", "--format=%(refname)").stdout.split()
    experiments = [name.rpartition("/")[2] for name in references if name.startswith("refs/exps/")]
    if revision not in experiments:
        branches = [name.removeprefix("refs/heads/") for name in references if name.startswith("refs/heads/")]
        raise UserError(
            f"There is no branch, commit or experiment {revision!r}. The branches are {some(branches) or 'none'}; "
            "`dvc exp list` and `git log` show the rest."
        )


def manifest_at(path: Path, revision: str | None) -> tuple[pl.DataFrame, dict[str, Any]]:
    """As `read_manifest`, by key. The revision None is the workspace."""
    with open_at(path, revision) as file:
        table, info = parse_manifest(io.BytesIO(file.read()), path, editable=True)
    return table.sort("key"), info


def crops_at(keys: pl.Series, digest: str | None, revision: str | None) -> list[np.ndarray]:
    """These frames' face crops. `digest` is that of the crops that were labelled, if it is known."""
    faces, info = manifest_at(paths.FACES / MANIFEST, revision)
    if digest not in (None, info["digest"]):
        raise UserError("The face crops have changed since they were labelled. Run `dvc repro pseudo_labels`.")
    shape = (*info["size"], 3)
    size, crops = int(np.prod(shape)), []
    with open_at(paths.FACES / PIXELS, revision) as file:
        for row in by_key(faces, keys, paths.FACES / MANIFEST)["row"]:
            file.seek(row * size)
            crops.append(np.frombuffer(file.read(size), np.uint8).reshape(shape))
    return crops
