"""Several trips in one folder: a folder for each, one page and one table."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from vitdd.base.errors import UserError
from vitdd.media.video.footage import Footage, Recording
from vitdd.output.pages import write_page
from vitdd.output.spreadsheets import write_csv
from vitdd.runtime.alerts.events import Event
from vitdd.trip.folder import EVENTS, read_summary
from vitdd.trip.verdict import verdict

TEMPLATE = Path(__file__).with_name("templates") / "overview.html"
PAGE, TABLE = "index.html", "trips.csv"
# What shows that each is ours.
MARKS = {PAGE: b'content="vitdd monitor"', TABLE: b"trip,source,verdict,"}
FIGURES = ("duration_s", "alerts", "attentive_s", "distracted_s", "unjudged_s", "complete", "problem")


def trip_folders(trips: Sequence[Footage], out: Path) -> list[Path]:
    """Each is named after its first file."""
    names: list[str] = []
    for trip in trips:
        assert isinstance(trip, Recording)
        stem = name = re.sub(r"[^\w-]+", "_", Path(trip.segments[0].address.name).stem)
        number = 1
        while name.casefold() in map(str.casefold, names):
            number += 1
            name = f"{stem}-{number}"
        names.append(name)
    return [out / name for name in names]


def refuse_others_files(out: Path, overwrite: bool) -> None:
    """The page's and the table's names are common ones."""
    for name, mark in MARKS.items():
        if not overwrite and (out / name).exists() and mark not in (out / name).read_bytes():
            raise UserError(f"{out / name} is not a monitor's. Choose another --out, or pass --overwrite.")


def write_overview(out: Path, notes: list[str]) -> None:
    """Of every trip in the folder, from this run or an earlier one."""
    rows = [_row(folder, summary) for folder in sorted(out.iterdir()) if (summary := read_summary(folder))]
    if rows:
        write_csv(out / TABLE, pl.DataFrame(rows, schema_overrides={"problem": pl.String}, infer_schema_length=None))
        write_page(out / PAGE, TEMPLATE, trips=rows, notes=notes)


def _row(folder: Path, summary: dict[str, Any]) -> dict[str, Any]:
    stored = json.loads((folder / EVENTS).read_bytes())["events"]
    events = [Event(event["kind"], event["start_s"], event["end_s"], event["level"]) for event in stored]
    worst = max((event.level for event in events if event.is_distraction), default=0)
    row = {"trip": folder.name, "source": summary["source"], "verdict": verdict(summary, events).word, "level": worst}
    return row | {name: summary.get(name) for name in FIGURES}
