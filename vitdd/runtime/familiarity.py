"""Judging unfamiliarity over time. Single frames of a new driver and of another car overlap; their medians do not."""

from collections import deque
from statistics import median

# Half of this passes before a change of footage shows, which is less than the first alert level.
WINDOW_S = 4.0
# Footage is familiar again once it falls this far below the limit, so that the verdict does not flicker.
RETURN = 0.97


class Familiarity:
    """`limit` is for the median novelty, in the units of `Prediction.novelty`."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._recent: deque[tuple[float, float]] = deque()
        self._since: float | None = None

    def unfamiliar_since(self, time: float, novelty: float) -> float | None:
        """Take the next frame's novelty. Returns when the footage became unfamiliar, if it is."""
        self._recent.append((time, novelty))
        while self._recent[0][0] <= time - WINDOW_S:
            self._recent.popleft()
        typical = median(value for _, value in self._recent)
        if self._since is None and typical > self.limit:
            self._since = next(then for then, value in self._recent if value > self.limit)
        elif typical <= RETURN * self.limit:
            self._since = None
        return self._since
