"""Following one drive, from each frame's verdict to alerts, events and seconds."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from statistics import median

from vitdd.base.errors import UserError
from vitdd.base.labels import SAFE
from vitdd.runtime.alerts.events import EPSILON, GAP, OK, Alert, Event
from vitdd.runtime.alerts.ledger import Ledger, Span
from vitdd.runtime.alerts.policy import CAUTION, Policy
from vitdd.runtime.alerts.tracks import Camera, Driver

# Frames further apart than three usual intervals have a gap between them, within these bounds.
MIN_GAP_S, MAX_GAP_S = 1.0, 5.0
INTERVALS = 9


class Watch:
    """Call `update` for each frame in time order, then `finish`."""

    def __init__(self, policy: Policy, classes: Sequence[str], caution: float = 1, interval_s: float = 1) -> None:
        """`caution` is the model card's. `interval_s` is the time between frames, until the frames show it."""
        self.counted = policy.counted(classes)
        self.attentive = [name for name in classes if name not in self.counted]
        self.caution = caution * CAUTION[policy.sensitivity]
        self.time_s = -math.inf  # all is booked up to here
        self._distractions: list[Event] = []
        self._faults: list[Event] = []
        self._driver, self._camera = Driver(policy, self._distractions), Camera(policy, self._faults)
        self._ledger = Ledger()
        self._first_interval = interval_s
        self._intervals: deque[float] = deque(maxlen=INTERVALS)
        # The latest frame stands for the time until the next: its status, and what that time counts as.
        self._status = self._kind = GAP
        self._judged_since = -math.inf

    @property
    def interval_s(self) -> float:
        """The usual time between frames, for which the last frame before a gap or the end counts."""
        return min(median(self._intervals) if self._intervals else self._first_interval, MAX_GAP_S)

    @property
    def ongoing(self) -> list[Event]:
        """The events that have begun and not ended, however short."""
        return [track.episode.event for track in (self._camera, self._driver) if track.episode]

    @property
    def events(self) -> list[Event]:
        """All that are worth listing so far, by their start."""
        events = [*self._faults, *self._camera.ongoing, *self._all_distractions()]
        return sorted(events, key=lambda event: event.start_s)

    @property
    def seconds(self) -> dict[str, float]:
        """By kind. A frame counts as a distraction only within an event of one."""
        return self._ledger.seconds(self._all_distractions())

    def update(
        self, time: float, status: str, probabilities: Mapping[str, float], since: float | None = None
    ) -> list[Alert]:
        """Take one frame's verdict, and return the alerts that it sets off.

        Some faults take time to show. For those, `since` is when the fault turns out to have begun.
        """
        self.check(time)
        previous, follows_a_frame = self.time_s, self._status != GAP
        alerts = self._advance(time, self._is_gap(time))
        is_unbroken = self._status != GAP
        if follows_a_frame and time > previous:
            self._intervals.append(time - previous)

        if status == OK:
            elapsed = time - previous if is_unbroken else 0
            alerts.append(self._driver.update(time, elapsed, self._chances(probabilities)))
            self._kind = max(self.attentive, key=probabilities.__getitem__, default="other")
        else:
            if since is not None and self._status == OK:
                alerts.append(self._retract(since, status))
            self._driver.miss(time)
            self._kind = status
        if status == OK and self._status != OK:
            self._judged_since = time
        self._status = status
        return [alert for alert in alerts if alert]

    def wait(self, time: float) -> list[Alert]:
        """No frame has come up to this time."""
        self.check(time)
        if self._status != GAP and not self._is_gap(time):
            return []
        return [alert for alert in self._advance(time, is_gap=True) if alert]

    def finish(self) -> list[Event]:
        """End the drive once its last frame has had its time, and return all of its events."""
        if self._status != GAP:
            self._end_frame(self.time_s + self.interval_s, may_alert=False)
        self._driver.lose_sight(self.time_s)
        self._camera.close()
        return self.events

    def check(self, time: float) -> None:
        """Refuse a time that goes back. The first time starts the drive."""
        if not (math.isfinite(time) and time >= self.time_s):
            raise UserError(f"A frame's time is {time}, after one of {self.time_s}. Give seconds that never go back.")
        if self.time_s == -math.inf:
            self.time_s = time

    def _is_gap(self, time: float) -> bool:
        elapsed = time - self.time_s - EPSILON
        return elapsed > MIN_GAP_S and elapsed > min(3 * self.interval_s, MAX_GAP_S)

    def _advance(self, time: float, is_gap: bool) -> list[Alert | None]:
        """Book the time up to now."""
        alerts = []
        if is_gap and self._status != GAP:
            alerts.append(self._end_frame(min(self.time_s + self.interval_s, time)))
        return [*alerts, self._book(time)]

    def _end_frame(self, end: float, may_alert: bool = True) -> Alert | None:
        """No frame follows the latest."""
        end = round(end, 6)
        alert = self._book(end, may_alert)
        self._driver.lose_sight(end)
        self._status = self._kind = GAP
        return alert

    def _book(self, until: float, may_alert: bool = True) -> Alert | None:
        since, self.time_s = self.time_s, max(self.time_s, until)
        if until <= since:
            return None
        self._ledger.add(Span(since, until, self._kind, self._status == OK))
        if self._ledger.is_long:
            self._ledger.settle(self._all_distractions())
        self._camera.update(since, until, self._status)
        return self._camera.alert() if may_alert else None

    def _retract(self, since: float, status: str) -> Alert | None:
        """What was taken for driving was not. A distraction that has alerted stands, since it was heard."""
        since = max(since, self._judged_since)
        has_alerted = self._driver.episode and self._driver.episode.last_alert
        self._driver.lose_sight(self.time_s if has_alerted else since)
        if self._distractions:
            since = max(since, self._distractions[-1].end_s)
        if since >= self.time_s:
            return None
        self._ledger.retract(since, status)
        self._camera.update(since, self.time_s, status)
        return self._camera.alert()

    def _chances(self, probabilities: Mapping[str, float]) -> dict[str, float]:
        """Bayes' rule: the model learned from even classes, but on the road attentive driving is far likelier."""
        favoured = [SAFE] if SAFE in self.attentive else self.attentive
        total = sum(probabilities.values()) + (self.caution - 1) * sum(probabilities[name] for name in favoured)
        return {name: probabilities[name] / total for name in self.counted}

    def _all_distractions(self) -> list[Event]:
        return self._distractions + self._driver.ongoing
