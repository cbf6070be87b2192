"""A command's `--out` replaces only what the same command wrote before."""

import csv
import json
import os
from collections.abc import Iterable
from pathlib import Path

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.formats import own_table

# In the metadata of every picture that vitdd draws.
PICTURE_MARK = "Drawn by vitdd"
MARKS = {"picture": PICTURE_MARK.encode(), "calibrated model": b'"calibrated_on": {'}


def protect(out: Path, kind: str, overwrite: bool, inputs: Iterable[Path | str] = ()) -> None:
    """Refuse to write over a file that may be the user's. `kind` is one of MARKS, or a table's as in `own_table`."""
    if not out.exists():
        return
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give a file's name.")
    if any(os.path.exists(source) and out.samefile(source) for source in inputs):
        raise UserError(f"{out} is an input of this command, and would be lost. Choose another name.")
    if overwrite or not out.stat().st_size:
        return
    earlier = MARKS[kind] in out.read_bytes() if kind in MARKS else _table_kind(out) == kind
    if earlier and kind == "pseudo-labels" and _has_edited_emotions(out):
        raise UserError(f"{out} holds emotions that someone has edited. Choose another name, or --overwrite.")
    if earlier and kind == "doubtful labels":
        raise UserError(f"{out} may hold someone's corrections. Choose another name, or --overwrite.")
    if not earlier:
        raise UserError(f"{out} exists and is not this command's earlier output. Choose another name, or --overwrite.")


def _has_edited_emotions(path: Path) -> bool:
    """`inspect` writes each emotion beside its probability, which is the row's confidence."""
    if path.suffix.lower() != ".csv":
        return False
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.DictReader(file)
        return any(row.get(f"p_{row.get('emotion')}", "") != row["emotion_confidence"] for row in rows)


def _table_kind(path: Path) -> str | None:
    if path.resolve() == paths.PSEUDO_LABELS.resolve():
        return None
    try:
        if path.suffix.lower() == ".parquet":
            from pyarrow.parquet import read_schema  # Slow to import.

            return own_table(read_schema(path).names)
        with path.open(encoding="utf-8") as file:
            first = file.readline(1_000_000)
        return own_table(json.loads(first) if path.suffix.lower() == ".jsonl" else next(csv.reader([first])))
    except ValueError, TypeError, AttributeError, csv.Error:
        return None
