"""A short pass over each command. CI also runs it on the installed wheel, with the newest dependencies."""

import json

import pytest
from helpers import DRIVERS, shell

IMAGE = DRIVERS / "d01/drink/1.jpg"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("init .", "up to date"),
        (f"check {DRIVERS}", "Duplicates across splits: 0"),
        (f"use --data {DRIVERS} --recipe cpu", "holds the cpu recipe"),
        ("study seeds", "student-seed1"),
        ("inspect --rev HEAD --sheet sheet.png --out rows.parquet", "210 of 210 frames"),
        ("compare student edge", "95% interval"),
        (f"predict {IMAGE}", "drink"),
        (f"explain {IMAGE} --out maps.pdf", "Wrote maps.pdf"),
        (f"evaluate {DRIVERS} --test-only", '"frames": 60'),
    ],
)
def test_a_command(workspace, command, expected):
    result = shell(workspace, "vitdd", *command.split())
    assert expected in result.stdout
    assert "leaked" not in result.stderr


def test_monitor_alerts_on_the_demos_drive(workspace):
    shell(workspace, "vitdd", "monitor", "artifacts/demo/drive.mp4", "--out", "trip", "--annotate", "--blur-faces")
    events = json.loads((workspace / "trip/events.json").read_text())["events"]
    assert any(event["level"] and event["kind"] == "blocked" for event in events)
    assert any(event["level"] and 4 <= event["start_s"] <= 17 for event in events)
