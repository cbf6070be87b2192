"""The packed image store: a manifest, and one file of uint8 pixels with a row for each of its rows."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from vitdd.errors import UserError
from vitdd.files import atomic, require
from vitdd.manifests import read_manifest, write_manifest

MANIFEST = "manifest.parquet"
PIXELS = "pixels.u8"


@dataclass
class Store:
    table: pl.DataFrame
    info: dict[str, Any]
    pixels: np.ndarray  # (rows, height, width, 3), memory-mapped


def open_store(folder: Path) -> Store:
    table, info = read_manifest(folder / MANIFEST)
    shape = (len(table), *info["size"], 3)
    if require(folder / PIXELS).stat().st_size != np.prod(shape):
        raise UserError(f"{folder} is incomplete. Rebuild it with `dvc repro`.")
    pixels = np.memmap(folder / PIXELS, np.uint8, "r", shape=shape) if len(table) else np.empty(shape, np.uint8)
    return Store(table, info, pixels)


class Writer:
    """Appends with plain writes: a memory map would crash on a full disk instead of raising."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.digest = file, hashlib.sha256()
        self.table = pl.DataFrame()
        self.info: dict[str, Any] = {}

    def append(self, pixels: np.ndarray) -> None:
        data = pixels.tobytes()
        self.file.write(data)
        self.digest.update(data)


@contextmanager
def write_store(folder: Path, size: tuple[int, int]) -> Iterator[Writer]:
    """Append the pixels, then set the writer's `table` and `info`. The manifest comes last, and marks it whole."""
    with atomic(folder / PIXELS) as partial:
        with partial.open("wb") as file:
            writer = Writer(file)
            yield writer
        (folder / MANIFEST).unlink(missing_ok=True)
    write_manifest(folder / MANIFEST, writer.table, {**writer.info, "size": size, "digest": writer.digest.hexdigest()})
