"""Settings for reading and splitting data. params.yaml explains each one."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from vitdd.bounds import at_least, between

Side = Annotated[int, Interval(ge=16, le=1024)]
LabelOrder = Literal["affectnet", "fer2013"]


@dataclass(frozen=True, kw_only=True)
class Ingest:
    data: str
    size: tuple[Side, Side]
    max_skipped: float = between(0, 1)
    camera: Literal[1, 2]
    auc_split: Literal["official", "corrected"]


@dataclass(frozen=True, kw_only=True)
class IngestFaces:
    data: str
    size: Side
    max_skipped: float = between(0, 1)
    label_order: LabelOrder | None


@dataclass(frozen=True, kw_only=True)
class Unlabelled:
    data: str


@dataclass(frozen=True, kw_only=True)
class Split:
    by: Literal["driver", "image"]
    seed: int = between(0, 2**32 - 1)
    test_drivers: list[str] | None
    val_drivers: list[str] | None
    test_share: float = between(0.01, 0.9)
    val_share: float = between(0, 0.9)
    fold: int | None = at_least(0)
    folds: int = at_least(2)
    rotate: Literal["test", "val"]
