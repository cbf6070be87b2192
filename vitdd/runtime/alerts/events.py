"""Alerts, and the events that they belong to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

OK, BLOCKED, UNFAMILIAR, FROZEN, GAP = "ok", "blocked", "unfamiliar", "frozen", "gap"
# The kinds of camera event. All other kinds are activities.
UNJUDGED = (BLOCKED, UNFAMILIAR, FROZEN, GAP, "unreadable")

# Timestamps are floats, and 3.0 s of frames must count as 3 s.
EPSILON = 1e-6
# Another kind must lead for this long to get an event of its own.
CHANGE_S = 3.0


@dataclass(frozen=True)
class Alert:
    """The moment at which an event reaches a level, or is brought to mind again."""

    time_s: float
    kind: str
    level: int
    rule: str  # continuous, repeated or reminder


@dataclass
class Event:
    """A stretch of one distraction, or of frames that were not judged."""

    kind: str  # an activity, or one of UNJUDGED
    start_s: float
    end_s: float
    level: int = 0  # 0: too short to alert
    alerts: list[Alert] = field(default_factory=list)

    @property
    def duration_s(self) -> float:
        """From start to end."""
        return self.end_s - self.start_s

    @property
    def is_distraction(self) -> bool:
        """As against trouble with the camera."""
        return self.kind not in UNJUDGED


class Episode:
    """Unbroken trouble. It alerts by its whole length, and has an event for each kind that it goes through."""

    def __init__(self, start_s: float, levels_s: Sequence[float], repeat_s: float) -> None:
        self.start_s, self.levels_s, self.repeat_s = start_s, levels_s, repeat_s
        self.events = [Event("", start_s, start_s)]
        self.last_alert: Alert | None = None
        self._evidence: Counter[str] = Counter()
        # What has been seen since another kind took the lead, and since when.
        self._rivals: Counter[str] = Counter()
        self._rivals_since = start_s

    @property
    def event(self) -> Event:
        """The latest."""
        return self.events[-1]

    def extend(self, since: float, until: float, weights: Mapping[str, float]) -> None:
        """Take in what was seen between these times, as a weight for each kind."""
        self.event.end_s = until
        if not self._rivals:
            self._rivals_since = since
        self._rivals.update(weights)
        is_young = self._rivals_since - self.event.start_s + EPSILON < CHANGE_S
        if is_young or _leader(self._rivals) == self.event.kind:
            self._absorb_rivals()
        elif until - self._rivals_since + EPSILON >= CHANGE_S:
            self.split(self._rivals_since)

    def split(self, time: float) -> None:
        """Start another event, for the kind that is seen from this time on."""
        old = self.event
        if time <= old.start_s:
            return
        if self._rivals_since < time:
            self._rivals.clear()
        new = Event(_leader(self._rivals), time, max(time, old.end_s))
        new.alerts = [alert for alert in old.alerts if alert.time_s > time]
        old.alerts = [alert for alert in old.alerts if alert.time_s <= time]
        old.end_s = min(old.end_s, time)
        for event in (old, new):
            event.level = max((alert.level for alert in event.alerts), default=0)
        self.events.append(new)
        self._evidence, self._rivals = self._rivals, Counter()

    def alert(self, window_is_full: bool = False) -> Alert | None:
        """The alert that is due at the end of what has been seen, if one is."""
        time, last = self.event.end_s, self.last_alert
        level = sum(time - self.start_s + EPSILON >= seconds for seconds in self.levels_s)
        kind = self.event.kind
        if not level:
            return self._raise(Alert(time, kind, 1, "repeated")) if window_is_full and not last else None
        if not last or level > last.level or (kind != last.kind and not self.event.alerts):
            return self._raise(Alert(time, kind, level, "continuous"))
        if level == len(self.levels_s) and time - last.time_s + EPSILON >= self.repeat_s:
            return self._raise(Alert(time, kind, level, "reminder"))
        return None

    def finish(self, end: float) -> list[Event]:
        """Its events, the last of which ends then."""
        self._absorb_rivals()
        self.event.end_s = max(end, self.event.start_s, *(alert.time_s for alert in self.event.alerts))
        return self.events

    def _absorb_rivals(self) -> None:
        self._evidence.update(self._rivals)
        self._rivals.clear()
        self.event.kind = _leader(self._evidence)

    def _raise(self, alert: Alert) -> Alert:
        self.last_alert, self.event.level = alert, alert.level
        self.event.alerts.append(alert)
        return alert


def _leader(evidence: Counter[str]) -> str:
    return max(evidence, key=evidence.__getitem__, default="")
