"""Writing rows to CSV, JSON Lines or Parquet as they come."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from vitdd.base.errors import UserError
from vitdd.base.files import atomic
from vitdd.base.formats import stamp
from vitdd.output.spreadsheets import csv_text

ROWS = 1024


def write_rows(path: Path, columns: dict[str, type], rows: Iterable[dict[str, Any]]) -> None:
    """Only ROWS of them are in memory at once."""
    remaining = iter(rows)
    batches = iter(lambda: list(islice(remaining, ROWS)), [])
    write_tables(path, pl.DataFrame(schema=columns), (pl.DataFrame(batch, columns) for batch in batches))


def write_tables(path: Path, empty: pl.DataFrame, tables: Iterator[pl.DataFrame]) -> None:
    """One file, in the format that its name asks for. `empty` gives the columns, in case there are no rows."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".jsonl", ".parquet"):
        raise UserError(f"Cannot tell the format of {path}. End its name in .csv, .jsonl or .parquet.")
    with atomic(path) as partial, partial.open("wb") as file:
        if kind == ".parquet":
            from pyarrow.parquet import ParquetWriter

            with ParquetWriter(file, empty.to_arrow().schema.with_metadata(stamp({}))) as writer:
                for table in tables:
                    writer.write_table(table.to_arrow())
            return
        if kind == ".csv":
            file.write(csv_text(empty).encode())
        for table in tables:
            file.write((csv_text(table, header=False) if kind == ".csv" else table.write_ndjson()).encode())
