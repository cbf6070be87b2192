"""The page that `monitor` writes for a trip."""

from pathlib import Path
from typing import Any

from vitdd.report.pages import write_page
from vitdd.runtime.policy import Event


def write_trip_page(path: Path, summary: dict[str, Any], events: list[Event], thumbnails: dict[float, str]) -> None:
    lanes: dict[str, list[tuple[int, Event]]] = {}
    for number, event in enumerate(events, 1):
        lanes.setdefault(event.kind, []).append((number, event))
    write_page(path, "trip.html", trip=summary, events=events, lanes=lanes, thumbnails=thumbnails)
