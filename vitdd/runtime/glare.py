"""Telling sun glare from a bright window: it washes out a part of the frame that training saw some detail in."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

ROWS, COLUMNS = 16, 20
# In grey levels. A cell is washed out if even its darkest pixel is light, and well above what it ever was.
LIGHT, RISE = 128, 50
EVER = 0.99
# At least this share of the cells must be washed out.
MIN_AREA = 0.04
# Fewer drivers than this show too little of how light clothes can be, so the share rises, up to a limit.
ENOUGH_DRIVERS, SURE_AREA = 16, 0.25


def darkest(frame: np.ndarray) -> np.ndarray:
    """(ROWS, COLUMNS) from a (height, width, 3) frame: each cell's lowest level in any colour."""
    height, width, _ = frame.shape
    rows = frame[_cells(height, ROWS)].min(0)
    columns = rows[:, _cells(width, COLUMNS)].min(1)
    return np.asarray(columns.min(2))


@cache
def _cells(length: int, count: int) -> np.ndarray:
    """(widest, count): the places in each cell. A narrow one repeats its last. This is far quicker than `reduceat`."""
    edges = np.arange(count + 1) * length // count
    places = edges[:-1] + np.arange(np.diff(edges).max())[:, None]
    return np.asarray(np.minimum(places, np.maximum(edges[:-1], edges[1:] - 1)))


@dataclass(frozen=True)
class Glare:
    """Part of the model card."""

    limits: list[list[int]]  # (ROWS, COLUMNS)
    area: float  # a larger share of cells over their limit is glare

    @classmethod
    def fit(cls, cells: np.ndarray, groups: np.ndarray) -> Self:
        """From `darkest` of many frames, and their drivers."""
        least = np.clip(MIN_AREA * ENOUGH_DRIVERS / len(np.unique(groups)), MIN_AREA, SURE_AREA).item()
        area = _held_out_area(cells, groups, LIGHT) if len(np.unique(groups)) > 1 else 0
        return cls(_limits(cells).tolist(), round(max(least, area), 4))

    def widened(self, cells: np.ndarray, groups: np.ndarray) -> Self:
        """For more footage, whose windows and clothes may lie elsewhere in the frame."""
        area = min(_held_out_area(cells, groups, self._limits), SURE_AREA)
        return type(self)(np.maximum(self._limits, _limits(cells)).tolist(), round(max(self.area, area), 4))

    def hides(self, frame: np.ndarray) -> bool:
        """Whether glare hides too much of this frame."""
        return bool(_area(darkest(frame), self._limits) > self.area)

    @cached_property
    def _limits(self) -> np.ndarray:
        return np.array(self.limits)


def _limits(cells: np.ndarray) -> np.ndarray:
    usual = np.quantile(cells, EVER, axis=0)
    return np.asarray(np.maximum(usual + RISE, LIGHT), int)


def _held_out_area(cells: np.ndarray, groups: np.ndarray, known: np.ndarray | int) -> float:
    """Each driver is tried against the others and the `known` limits, to see how much clothes differ."""
    areas = []
    for driver in np.unique(groups):
        own, others = cells[groups == driver], cells[groups != driver]
        areas.append(_area(own, np.maximum(known, _limits(others)) if len(others) else np.asarray(known)))
    return float(np.quantile(np.concatenate(areas), 0.995))


def _area(cells: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """A car with its wheel on the other side has its windows there too."""
    return np.asarray(np.minimum((cells > limits).mean((-2, -1)), (cells > limits[:, ::-1]).mean((-2, -1))))
