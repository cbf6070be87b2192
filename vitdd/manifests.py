"""Parquet tables that carry their format version and provenance."""

from pathlib import Path
from typing import IO, Any

import polars as pl

from vitdd.errors import UserError
from vitdd.files import atomic, require, stamp, unstamp


def write_manifest(path: Path, table: pl.DataFrame, info: dict[str, Any]) -> None:
    with atomic(path) as partial:
        table.write_parquet(partial, metadata=stamp(info))


def read_manifest(path: Path) -> tuple[pl.DataFrame, dict[str, Any]]:
    # An open file, since polars would read brackets in a path as a pattern.
    with require(path).open("rb") as file:
        return parse_manifest(file, path)


def parse_manifest(file: IO[bytes], path: Path) -> tuple[pl.DataFrame, dict[str, Any]]:
    try:
        info = unstamp(pl.read_parquet_metadata(file), path)
        file.seek(0)
        return pl.read_parquet(file), info
    except pl.exceptions.PolarsError:
        raise UserError(f"{path} is damaged. Restore it with `dvc checkout --force` or `dvc repro`.") from None
