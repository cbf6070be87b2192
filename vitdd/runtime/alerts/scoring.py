"""Scoring alerts against what the driver really did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from vitdd.runtime.alerts.events import UNJUDGED, Alert


@dataclass(frozen=True)
class Stretch:
    """A time in which the driver did one thing."""

    activity: str
    start_s: float
    end_s: float


@dataclass
class AlertScores:
    """Totals over any number of drives."""

    distractions: int = 0
    named: int = 0  # caught, and under the right activity in the end
    false_alerts: int = 0
    safe_s: float = 0
    delays_s: list[float] = field(default_factory=list)  # one for each distraction that was caught

    def add(self, truth: Sequence[Stretch], alerts: Iterable[Alert], counted: Sequence[str]) -> None:
        """One drive. A false alert that goes on to escalate counts once."""
        heard = [alert for alert in alerts if alert.kind not in UNJUDGED]
        for stretch in truth:
            inside = [alert for alert in heard if stretch.start_s <= alert.time_s < stretch.end_s]
            if stretch.activity not in counted:
                self.safe_s += stretch.end_s - stretch.start_s
                self.false_alerts += sum(alert.level == 1 for alert in inside)
                continue
            self.distractions += 1
            if inside:
                self.delays_s.append(inside[0].time_s - stretch.start_s)
                self.named += inside[-1].kind == stretch.activity

    @property
    def recall(self) -> float:
        """The share of distractions that raised an alert."""
        return len(self.delays_s) / max(1, self.distractions)

    @property
    def false_per_hour(self) -> float:
        """Of attentive driving."""
        return 3600 * self.false_alerts / self.safe_s if self.safe_s else 0

    @property
    def median_delay_s(self) -> float | None:
        """Of the distractions that were caught, if any was."""
        return round(median(self.delays_s), 2) if self.delays_s else None
