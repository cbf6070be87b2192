"""What every reader yields: the images of a data set and their labels, before any is opened."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

SCHEMA: dict[str, Any] = {
    "path": pl.String,
    "label": pl.String,
    "driver": pl.String,
    "official_split": pl.String,
    "box": pl.List(pl.Float64),  # x0, y0, x1, y1 to crop to
}


@dataclass
class Listing:
    layout: str
    classes: list[str]
    rows: list[dict[str, Any]] = field(default_factory=list)
    # What the official split keeps apart: driver, image, or unknown.
    official_by: str = "unknown"
    synthetic: bool = False
    skipped: list[dict[str, str]] = field(default_factory=list)
    disagreements: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(
        self, path: str, label: str, driver: str | None = None, split: str | None = None, box: list[float] | None = None
    ) -> None:
        self.rows.append({"path": path, "label": label, "driver": driver, "official_split": split, "box": box})

    def skip(self, path: str, reason: str) -> None:
        self.skipped.append({"path": path, "reason": reason})

    def disagree(self, path: str, reason: str) -> None:
        """An image with two labels has none."""
        self.disagreements.append({"path": path, "reason": reason})
        self.skip(path, f"labels disagree: {reason}")

    def info(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("layout", "classes", "official_by", "synthetic")}

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows, SCHEMA).sort("path")
