"""A trip in one sentence."""

from dataclasses import dataclass
from typing import Any

from vitdd.runtime.alerts.events import UNJUDGED, Event

# With more of it unjudged than this, a trip without alerts is not called attentive.
DOUBTFUL_SHARE = 0.1
CAUSES = {
    "blocked": "the camera was dark, covered or dazzled",
    "unfamiliar": "the footage is unlike the model's training footage",
    "frozen": "the picture had stopped",
    "gap": "the footage is missing",
    "unreadable": "its frames could not be read",
}


@dataclass(frozen=True)
class Verdict:
    """`word` is distracted, not judged, partly judged or attentive."""

    word: str
    sentence: str


def verdict(summary: dict[str, Any], events: list[Event]) -> Verdict:
    """Time that was not judged never speaks for the driver."""
    share = summary["unjudged_s"] / summary["duration_s"] if summary["duration_s"] else 1
    cause = max(UNJUDGED, key=lambda kind: summary["seconds"].get(kind, 0))
    doubt = f"{share:.0%} of the trip was not judged, mostly because {CAUSES[cause]}."
    if alerted := [event for event in events if event.is_distraction and event.level]:
        longest = max(alerted, key=lambda event: event.duration_s)
        opening = f"{len(alerted)} distractions raised alerts. The longest was"
        if len(alerted) == 1:
            opening = "One distraction raised an alert:"
        sentence = f"{opening} {longest.kind}, for {longest.duration_s:.0f} s."
        return Verdict("distracted", f"{sentence} {doubt}" if share > DOUBTFUL_SHARE else sentence)
    if share > 1 - DOUBTFUL_SHARE:
        return Verdict("not judged", doubt)
    if share > DOUBTFUL_SHARE:
        return Verdict("partly judged", f"{doubt} The rest raised no distraction alert.")
    return Verdict("attentive", "No distraction raised an alert.")
