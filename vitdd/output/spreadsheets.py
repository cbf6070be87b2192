"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import polars as pl

from vitdd.base.files import write_text


def csv_text(table: pl.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'${1}"))
    return safe.write_csv(include_header=header)


def write_csv(path: Path, table: pl.DataFrame) -> None:
    """Whole or not at all."""
    write_text(path, csv_text(table))
