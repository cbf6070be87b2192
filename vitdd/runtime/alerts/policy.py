"""The rules for alerts, as a user may set them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vitdd.base.errors import UserError
from vitdd.base.labels import SAFE

Sensitivity = Literal["lowest", "low", "normal", "high", "highest"]
# What each does to the model's own caution: the odds by which it favours attentive driving.
CAUTION: dict[str, float] = {"lowest": 4, "low": 2, "normal": 1, "high": 1 / 3, "highest": 1 / 9}


@dataclass(frozen=True)
class Policy:
    """Times are in seconds. The levels and the filter are openpilot's; the window is Euro NCAP's."""

    levels_s: Sequence[float] = (3, 5, 11)
    window_s: float = 30
    window_total_s: float = 10
    camera_s: float = 5
    smoothing_s: float = 0.25
    on: float = 0.63
    off: float = 0.37
    min_event_s: float = 1  # shorter ones count toward the window, but are listed only if they alerted
    distracting: Sequence[str] | None = None  # None: every class but safe
    sensitivity: Sensitivity = "normal"
    repeat_s: float = 10  # a distraction past its last level alerts again this often
    camera_repeat_s: float = 60

    def __post_init__(self) -> None:
        times = [*self.levels_s, self.window_s, self.window_total_s, self.camera_s, self.smoothing_s]
        times += [self.repeat_s, self.camera_repeat_s]
        if not self.levels_s or not all(0 < time < math.inf for time in times):
            raise UserError("Alert timings must be positive numbers of seconds.")
        if list(self.levels_s) != sorted(set(self.levels_s)):
            raise UserError("Alert levels must rise, as in 3,5,11.")
        if self.window_total_s > self.window_s:
            raise UserError("The total within the window cannot exceed the window. Lower it or lengthen the window.")
        if not 0 < self.off <= self.on < 1:
            raise UserError("The thresholds must satisfy 0 < off <= on < 1.")
        if self.sensitivity not in CAUTION:
            raise UserError(f"There is no sensitivity {self.sensitivity!r}. Choose from {', '.join(CAUTION)}.")

    def counted(self, classes: Sequence[str]) -> list[str]:
        """Which of the model's classes are distractions."""
        if self.distracting is None and SAFE not in classes:
            raise UserError(f"The model has no class `safe`. Say which of {', '.join(classes)} count with --classes.")
        if unknown := set(self.distracting or ()) - set(classes):
            raise UserError(f"The model has no class {min(unknown)!r}. Choose from {', '.join(classes)}.")
        return list(self.distracting) if self.distracting is not None else [c for c in classes if c != SAFE]
