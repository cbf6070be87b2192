"""The page that `monitor` writes for a trip."""

from pathlib import Path
from typing import Any

from vitdd.output.pages import write_page
from vitdd.runtime.policy import Event

TEMPLATE = Path(__file__).with_name("templates") / "trip.html"


def write_trip_page(path: Path, summary: dict[str, Any], events: list[Event], thumbnails: dict[float, str]) -> None:
    """`thumbnails` are data URLs, by the start of their event."""
    lanes: dict[str, list[tuple[int, Event]]] = {}
    for number, event in enumerate(events, 1):
        lanes.setdefault(event.kind, []).append((number, event))
    write_page(path, TEMPLATE, trip=summary, events=events, lanes=lanes, thumbnails=thumbnails)
