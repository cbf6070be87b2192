"""Printing to a terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from vitdd.base.text import safe

if TYPE_CHECKING:
    import polars as pl

ROWS = 40
SYNTHETIC = "This model was trained on the synthetic demo, and knows only its drawings."
RETRAIN = "unlike the training footage, so not judged. Label some, then run `vitdd calibrate` or `vitdd use --data DIR`"


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set left, and the others right."""
    lines = [list(map(safe, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True), sep="  ")


def print_frame(title: str, table: pl.DataFrame) -> None:
    """The first rows under a title, if there are any."""
    if len(table):
        print(f"\n{title} (first {ROWS} of {len(table)})" if len(table) > ROWS else f"\n{title}")
        print_table(table.columns, table.head(ROWS).iter_rows())
