"""Telling a picture that has stopped from a driver who sits still."""

import numpy as np

from vitdd.runtime.alerts.watch import MAX_GAP_S

# Longer than the last alert level, so that a very still distraction is heard out first.
FROZEN_S = 12.0
# In grey levels. An encoder's key frames disturb a stopped picture by less than this.
DISTURBED = 12
# A dashcam's time stamp goes on changing this share of it.
OVERLAY = 0.005
# An encoder goes on refining a stopped picture, but a third of its frames change by less than this many grey levels.
REPEAT_CHANGE, REPEAT_SHARE = 0.04, 1 / 3
# Just after a picture stops, it may be this many repeats short of that share.
SETTLING = 2


class Stillness:
    """A live picture has sensor noise, or else drifts as the driver breathes. A frozen one does neither."""

    def __init__(self) -> None:
        self._first = self._last = np.empty(0, np.int16)
        self._since = self._time = 0.0
        self._repeats = 0.0  # how many more frames repeat the one before than REPEAT_SHARE of them

    def frozen_since(self, time: float, frame: np.ndarray) -> float | None:
        """Take the next (height, width, 3) frame. Returns when the picture stopped, once that is certain."""
        green = frame[..., 1].astype(np.int16)
        is_unbroken = green.shape == self._first.shape and time - self._time <= MAX_GAP_S
        if not is_unbroken or (abs(green - self._first) > DISTURBED).mean() > OVERLAY:
            self._first, self._since, self._repeats = green, time, 0
        else:
            change = abs(green - self._last).clip(max=2).mean()  # Clipped, so that an overlay counts for little.
            self._repeats += bool(change < REPEAT_CHANGE) - REPEAT_SHARE
            if self._repeats < -SETTLING:  # It was alive until now.
                self._since, self._repeats = time, 0
        self._last, self._time = green, time
        is_frozen = self._repeats > -REPEAT_SHARE and time - self._since >= FROZEN_S
        return self._since if is_frozen else None
