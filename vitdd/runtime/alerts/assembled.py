"""Drives assembled from labelled stills, for data sets that have no footage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vitdd.base.labels import SAFE
from vitdd.runtime.alerts.scoring import Stretch

# A still stands for a second, since a model's mistakes come in runs and are not drawn anew for each frame.
SAFE_STILLS, DISTRACTED_STILLS = 40, 8


@dataclass(frozen=True)
class Drive:
    """One driver's safe frames, then one of their distractions. `rows` has the still of each second."""

    activity: str
    rows: list[int]

    @property
    def truth(self) -> list[Stretch]:
        """What the driver does when."""
        return [Stretch(SAFE, 0, SAFE_STILLS), Stretch(self.activity, SAFE_STILLS, len(self.rows))]


def assemble(activities: Sequence[str], drivers: Sequence[str | None], seed: int) -> Iterator[Drive]:
    """A drive for each driver and distraction. Frames without a driver are taken as one driver's."""
    rng = np.random.default_rng(seed)
    stills: dict[str, dict[str, list[int]]] = {}
    for row, (activity, driver) in enumerate(zip(activities, drivers, strict=True)):
        stills.setdefault(driver or "", {}).setdefault(activity, []).append(row)
    for _, own in sorted(stills.items()):
        if safe := own.pop(SAFE, None):
            for activity, rows in sorted(own.items()):
                chosen = [*rng.choice(safe, SAFE_STILLS), *rng.choice(rows, DISTRACTED_STILLS)]
                yield Drive(activity, list(map(int, chosen)))
