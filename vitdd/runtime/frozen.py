"""Telling a picture that has stopped from a driver who sits still."""

import numpy as np

from vitdd.runtime.alerts.watch import MAX_GAP_S

# Longer than the last alert level, so that a very still distraction is heard out first.
FROZEN_S = 12.0
# In grey levels. An encoder's key frames disturb a stopped picture by less than this.
DISTURBED = 12
# A dashcam's time stamp goes on changing this share of it.
OVERLAY = 0.005


class Stillness:
    """A live picture has sensor noise, or else drifts as the driver breathes. A frozen one does neither."""

    def __init__(self) -> None:
        self._first = self._last = np.empty(0, np.int16)
        self._since = self._time = 0.0
        self._repeats = 0  # the frames that equal the one before, less those that do not

    def frozen_since(self, time: float, frame: np.ndarray) -> float | None:
        """Take the next (height, width, 3) frame. Returns when the picture stopped, once that is certain."""
        green = frame[..., 1].astype(np.int16)
        is_unbroken = green.shape == self._first.shape and time - self._time <= MAX_GAP_S
        if not is_unbroken or (abs(green - self._first) > DISTURBED).mean() > OVERLAY:
            self._first, self._since, self._repeats = green, time, 0
        else:
            self._repeats += 1 if (green != self._last).mean() <= OVERLAY else -1
            if self._repeats < 0:  # It was alive until now.
                self._since, self._repeats = time, 0
        self._last, self._time = green, time
        return self._since if time - self._since >= FROZEN_S else None
