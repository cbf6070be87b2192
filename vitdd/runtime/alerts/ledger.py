"""Where each second of a trip went. Every moment is booked once, so the seconds add up."""

from collections import defaultdict, deque
from dataclasses import dataclass

from vitdd.runtime.alerts.events import Event

# Events are dated back by less than this, so older time can be added up and forgotten.
MEMORY_S = 60


@dataclass(slots=True)
class Span:
    """`kind` is what the time counts as, unless it was judged and lies within a distraction."""

    start_s: float
    end_s: float
    kind: str
    judged: bool


class Ledger:
    """Its methods take the trip's distractions so far, in time order."""

    def __init__(self) -> None:
        self._settled: dict[str, float] = defaultdict(float)
        self._recent: deque[Span] = deque()

    def add(self, span: Span) -> None:
        """It starts where the last one ended."""
        self._recent.append(span)

    @property
    def is_long(self) -> bool:
        """Whether it is worth calling `settle`."""
        return bool(self._recent) and self._recent[-1].end_s - self._recent[0].start_s > 2 * MEMORY_S

    def retract(self, since: float, kind: str) -> None:
        """The time from then on turns out not to have been judged."""
        for span in reversed(self._recent):
            if span.start_s < since:
                break
            span.kind, span.judged = kind, False

    def settle(self, distractions: list[Event]) -> None:
        """Forget the detail of all but the last while."""
        horizon, old = self._recent[-1].end_s - MEMORY_S, []
        while self._recent and self._recent[0].start_s < horizon:
            old.append(self._recent.popleft())
        _add_up(old, distractions, self._settled)

    def seconds(self, distractions: list[Event]) -> dict[str, float]:
        """By kind, the longest first."""
        totals = defaultdict(float, self._settled)
        _add_up(list(self._recent), distractions, totals)
        return dict(sorted(totals.items(), key=lambda pair: -pair[1]))


def _add_up(spans: list[Span], distractions: list[Event], totals: dict[str, float]) -> None:
    """Both lists are walked backwards together, so the trip's earlier events cost nothing."""
    events = reversed(distractions)
    event = next(events, None)
    for span in reversed(spans):
        while event and event.start_s > span.start_s:
            event = next(events, None)
        kind = event.kind if event and span.judged and span.start_s < event.end_s else span.kind
        totals[kind] += span.end_s - span.start_s
