"""Settings for splitting and labelling data. params.yaml explains each one."""

from dataclasses import dataclass
from typing import Literal

from vitdd.base.bounds import at_least, between, positive


@dataclass(frozen=True, kw_only=True)
class SplitRules:
    """The `split` section."""

    by: Literal["driver", "image"]
    seed: int = between(0, 2**32 - 1)
    test_drivers: list[str] | None
    val_drivers: list[str] | None
    test_share: float = between(0.01, 0.9)
    val_share: float = between(0, 0.9)
    fold: int | None = at_least(0)
    folds: int = at_least(2)
    rotate: Literal["test", "val"]

    def rotates(self, split: str) -> bool:
        """Whether a fold chooses this split."""
        return self.fold is not None and self.rotate == split


@dataclass(frozen=True, kw_only=True)
class Prior:
    """How common each emotion is taken to be at the wheel. Only the ratios count."""

    neutral: float = positive()
    happy: float = positive()
    sad: float = positive()
    surprise: float = positive()
    fear: float = positive()
    disgust: float = positive()
    anger: float = positive()


@dataclass(frozen=True, kw_only=True)
class PseudoLabels:
    """The `pseudo_labels` section."""

    prior: Prior
    overrides: str
