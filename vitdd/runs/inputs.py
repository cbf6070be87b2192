"""Turning the stores and manifests into examples."""

import hashlib
from typing import Any

import numpy as np
import polars as pl

from vitdd import paths
from vitdd.data.store import Store, open_store
from vitdd.training.examples import Examples, Pixels


def examples(frames: Store, faces: Store | None, rows: np.ndarray, label: str | None = "activity") -> Examples:
    labels = np.full(len(rows), -1)
    if label:
        labels = frames.table[label].cast(pl.Enum(frames.info["classes"])).to_physical().to_numpy()[rows].astype(int)
    source = frames.info["digest"] + (faces.info["digest"] if faces else "")
    crops = Pixels([faces.pixels], rows) if faces else None
    return Examples(Pixels([frames.pixels], rows), labels, crops, source=source)


class Dataset:
    """The driver frames under one split."""

    def __init__(self, split: pl.DataFrame, how: dict[str, Any], faces: bool) -> None:
        self.frames = open_store(paths.FRAMES)
        self.faces = open_store(paths.FACES) if faces else None
        self.table = self.frames.table.join(split.select("path", "split"), "path", "left", maintain_order="left")
        self.classes: list[str] = self.frames.info["classes"]
        self.how = how

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.table["split"].eq_missing(split).to_numpy())

    def examples(self, split: str) -> Examples:
        return examples(self.frames, self.faces, self.rows(split))

    def unlabelled(self) -> tuple[Store, Store | None]:
        return open_store(paths.UNLABELLED / "frames"), self.faces and open_store(paths.UNLABELLED / "faces")

    def describe(self) -> dict[str, Any]:
        """What travels with a model, so that each of its figures can name its data."""
        parts = {name: self.table[self.rows(name)] for name in ("train", "val", "test")}
        return {
            "layout": self.frames.info["layout"],
            "synthetic": self.frames.info["synthetic"],
            "split_by": self.how["by"],
            "official_split": self.how["official"],
            "frames": {name: len(part) for name, part in parts.items()},
            "drivers": {name: sorted(part["driver"].drop_nulls().unique()) for name, part in parts.items()},
            "split_digest": hashlib.sha256(self.table.select("digest", "split").write_csv().encode()).hexdigest()[:16],
        }
