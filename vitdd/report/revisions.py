"""Reading artifacts as they are now, or as they were at a commit or an experiment."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from ruamel.yaml import YAML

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
    except DvcException, FileNotFoundError:
        raise UserError(
            f"{path} at {revision!r} is not in the DVC cache. If it was built there, "
            "get it with `dvc fetch --all-commits`."
        ) from None


def is_revision(name: str) -> bool:
    """Whether git or DVC knows a commit or an experiment by this name."""
    if not git(Path.cwd(), "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}").returncode:
        return True
    return name in (reference.rpartition("/")[2] for reference in _references("refs/exps/"))


def _references(prefix: str) -> list[str]:
    return [
        name.removeprefix(prefix)
        for name in git(Path.cwd(), "for-each-ref", "--format=%(refname)", prefix).stdout.split()
    ]


def _check_revision(revision: str) -> None:
    """Fetching would not help with a name that git does not know."""
    if not is_revision(revision):
        raise UserError(
            f"There is no branch, commit or experiment {revision!r}. The branches are "
            f"{some(_references('refs/heads/')) or 'none'}; `dvc exp list` and `git log` show the rest."
        )


def run_names_at(revision: str | None) -> dict[str, Path]:
    """The folder of each run and ensemble that params.yaml names there."""
    with open_at(paths.PARAMS, revision) as file:
        params = YAML(typ="safe").load(file.read())
    runs = {name: paths.RUNS / name for name in ("student", *params["variants"], *params["baselines"])}
    return runs | {name: paths.ENSEMBLES / name for name in params["ensembles"]} | {"edge": paths.EDGE}


def manifest_at(path: Path, revision: str | None) -> tuple[pl.DataFrame, dict[str, Any]]:
    """As `read_manifest`. The revision None is the workspace."""
    with open_at(path, revision) as file:
        return parse_manifest(io.BytesIO(file.read()), path, editable=path in (paths.PSEUDO_LABELS, paths.SELF_LABELS))


def pictures_at(store: Path, keys: pl.Series, digest: str | None, revision: str | None) -> list[np.ndarray]:
    """These frames' pictures in a store. `digest` is that of the face crops that were labelled, if it is known."""
    table, info = manifest_at(store / MANIFEST, revision)
    if digest not in (None, info["digest"]):
        raise UserError("The face crops have changed since they were labelled. Run `dvc repro pseudo_labels`.")
    shape = (*info["size"], 3)
    size, crops = int(np.prod(shape)), []
    with open_at(store / PIXELS, revision) as file:
        for row in by_key(table, keys, store / MANIFEST)["row"]:
            file.seek(row * size)
            crops.append(np.frombuffer(file.read(size), np.uint8).reshape(shape))
    return crops
