"""Printing to a terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

SYNTHETIC = "This model was trained on the synthetic demo, and knows only its drawings."
RETRAIN = (
    "unlike the training footage, so not judged. Train on your own camera: `vitdd use --data DIR`, then `dvc repro`"
)


def safe(value: Any) -> str:
    """A cell's text, with control characters disarmed."""
    text = "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [list(map(safe, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
