"""When to alert. Pure: times and probabilities in, alerts and events out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vitdd.base.errors import UserError

# A third of the frames unjudged is a camera fault, even if the rest are fine.
CAMERA_ON, CAMERA_OFF = 0.3, 0.1
# A distraction outlasts unjudged frames for this long, and then ends where it was last seen.
HOLD_S = 1.0
# Timestamps are floats, and 3.0 s of frames must count as 3 s.
EPSILON = 1e-6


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

    def __post_init__(self) -> None:
        times = [*self.levels_s, self.window_s, self.window_total_s, self.camera_s, self.smoothing_s]
        if not self.levels_s or not all(0 < time < math.inf for time in times):
            raise UserError("Alert timings must be positive numbers of seconds.")
        if list(self.levels_s) != sorted(set(self.levels_s)):
            raise UserError("Alert levels must rise, as in 3,5,11.")
        if self.window_total_s > self.window_s:
            raise UserError("The total within the window cannot exceed the window. Lower it or lengthen the window.")
        if not 0 < self.off <= self.on < 1:
            raise UserError("The thresholds must satisfy 0 < off <= on < 1.")

    def counted(self, classes: Sequence[str]) -> list[str]:
        """Which of the model's classes are distractions."""
        if self.distracting is None and "safe" not in classes:
            raise UserError(f"The model has no class `safe`. Say which of {', '.join(classes)} count with --classes.")
        if unknown := set(self.distracting or ()) - set(classes):
            raise UserError(f"The model has no class {min(unknown)!r}. Choose from {', '.join(classes)}.")
        return list(self.distracting) if self.distracting is not None else [c for c in classes if c != "safe"]


@dataclass(frozen=True)
class Alert:
    """The moment at which an event reaches a level."""

    time_s: float
    kind: str
    level: int
    rule: str  # continuous or repeated


@dataclass
class Event:
    """A stretch of distraction, or of frames that were not judged."""

    kind: str  # an activity, or a status
    start_s: float
    end_s: float
    level: int = 0  # 0: too short to alert
    alerts: list[Alert] = field(default_factory=list)


class _Track:
    """One signal from 0 to 1, smoothed and switched with hysteresis, and the events that it makes."""

    def __init__(self, policy: Policy, levels: Sequence[float], on: float, off: float, events: list[Event]) -> None:
        self.policy, self.levels, self.on, self.off, self.events = policy, levels, on, off, events
        self.smooth, self.time = 0.0, -math.inf
        # When the raw signal left the present state. Events are dated from there, without the filter's lag.
        self.turned: float | None = None
        self.open: Event | None = None
        self.kinds: Counter[str] = Counter()
        self.recent: list[Event] = []

    def update(self, time: float, elapsed: float, weights: Mapping[str, float]) -> Alert | None:
        signal, self.time = sum(weights.values()), time
        self.smooth += (signal - self.smooth) * (1 - math.exp(-elapsed / self.policy.smoothing_s))
        if not (signal < self.off if self.open else signal > self.on):
            self.turned = None
        elif self.turned is None:
            self.turned = time
        if self.turned is not None:
            if self.open and self.smooth < self.off:
                self.close(self.turned)
            elif not self.open and self.smooth > self.on:
                self.open, self.turned = Event("", self.turned, time), None
        if not self.open or self.turned is not None:
            return None
        self.kinds.update(weights)
        self.open.kind, self.open.end_s = self.kinds.most_common(1)[0][0], time
        return self._alert(self.open, time)

    def _alert(self, event: Event, time: float) -> Alert | None:
        level = sum(time - event.start_s + EPSILON >= seconds for seconds in self.levels)
        rule = "continuous"
        if not level and self._window_full(event):
            level, rule = 1, "repeated"
        if level <= event.level:
            return None
        event.level = level
        event.alerts.append(Alert(time, event.kind, level, rule))
        return event.alerts[-1]

    def _window_full(self, event: Event) -> bool:
        since = event.end_s - self.policy.window_s
        self.recent = [past for past in self.recent if past.end_s > since]
        total = sum(past.end_s - max(past.start_s, since) for past in (*self.recent, event))
        return total + EPSILON >= self.policy.window_total_s

    def close(self, end: float) -> None:
        if event := self.open:
            # Time that has filled the window once is not counted again.
            answered = event.level and self._window_full(event)
            event.end_s = end if self.turned is None else self.turned
            self.recent = [] if answered else [*self.recent, event]
            if event.level or event.end_s - event.start_s + EPSILON >= self.policy.min_event_s:
                self.events.append(event)
        self.open, self.turned = None, None
        self.kinds.clear()


class Watch:
    """Follows one drive. Call `update` for each frame in time order, then `finish`."""

    def __init__(self, policy: Policy, classes: Sequence[str]) -> None:
        self.counted = policy.counted(classes)
        self._events: list[Event] = []
        self._driver = _Track(policy, policy.levels_s, policy.on, policy.off, self._events)
        self._camera = _Track(policy, [policy.camera_s], CAMERA_ON, CAMERA_OFF, self._events)
        self._time: float | None = None

    @property
    def ongoing(self) -> list[Event]:
        """The events that have begun and not ended."""
        return [track.open for track in (self._camera, self._driver) if track.open]

    def update(self, time: float, status: str, probabilities: Mapping[str, float]) -> list[Alert]:
        """Take one frame's verdict, and return the alerts that it sets off."""
        elapsed, self._time = 0 if self._time is None else time - self._time, time
        alerts = [self._camera.update(time, elapsed, {} if status == "ok" else {status: 1})]
        if status == "ok":
            alerts.append(self._driver.update(time, elapsed, {name: probabilities[name] for name in self.counted}))
        elif time - self._driver.time > HOLD_S:
            self._driver.close(self._driver.time)
            self._driver.smooth = 0
        return [alert for alert in alerts if alert]

    def finish(self, end: float) -> list[Event]:
        """End the drive at this time, and return all of its events."""
        self._camera.close(end)
        self._driver.close(end if self._driver.time == self._time else self._driver.time)
        return sorted(self._events, key=lambda event: event.start_s)
