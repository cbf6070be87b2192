"""A run's predictions: calibrated probabilities for its validation, test and unlabelled frames."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from vitdd.evaluation import metrics
from vitdd.manifests import read_manifest, write_manifest
from vitdd.paths import PREDICTIONS

KEYS = ["path", "driver", "activity", "split"]


@dataclass
class Predictions:
    rows: pl.DataFrame  # KEYS
    probabilities: np.ndarray
    info: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        table, info = read_manifest(folder / PREDICTIONS)
        return cls(table.select(KEYS), table.select(table[f"p_{c}"] for c in info["classes"]).to_numpy(), info)

    def write(self, folder: Path) -> None:
        columns = {f"p_{name}": self.probabilities[:, i].astype(np.float32) for i, name in enumerate(self.classes)}
        table = self.rows.with_columns(predicted=self.predicted, confidence=self.probabilities.max(1), **columns)
        write_manifest(folder / PREDICTIONS, table, self.info)

    @property
    def classes(self) -> list[str]:
        return list(self.info["classes"])

    @property
    def predicted(self) -> pl.Series:
        return pl.Series(self.classes).gather(self.probabilities.argmax(1))

    @property
    def labels(self) -> np.ndarray:
        return self.rows["activity"].cast(pl.Enum(self.classes)).to_physical().cast(pl.Int64).to_numpy()

    def where(self, column: str, value: str) -> "Predictions":
        chosen = self.rows[column].eq_missing(value)
        return Predictions(self.rows.filter(chosen), self.probabilities[chosen.to_numpy()], self.info)

    def scores(self) -> dict[str, float]:
        return metrics.scores(self.probabilities, self.labels) if len(self.rows) else {}

    def intervals(self) -> dict[str, list[float]]:
        """Empty where drivers are unnamed: resampling frames would claim too much."""
        return metrics.intervals(self.probabilities, self.labels, self.rows["driver"].fill_null("").to_numpy())

    def by_class(self) -> pl.DataFrame:
        matrix = metrics.confusion(self.probabilities, self.labels)
        table = pl.DataFrame({"activity": self.classes, "frames": matrix.sum(1), "right": matrix.diagonal()})
        return table.select(
            "activity",
            "frames",
            accuracy=pl.col("right") / pl.col("frames"),
            precision=pl.col("right") / pl.Series(matrix.sum(0)),
        ).fill_nan(None)

    def by_driver(self) -> pl.DataFrame:
        drivers = self.rows["driver"].drop_nulls().unique().sort()
        parts = {driver: self.where("driver", driver) for driver in drivers} or {"all": self}
        return pl.DataFrame([{"driver": name, "frames": len(p.rows), **p.scores()} for name, p in parts.items()])
