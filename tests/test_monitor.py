"""From footage to a trip."""

import json
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from footage import follow, noisy, read_trip, record, zero_frames
from helpers import ROOT, one_line_error, shell

from vitdd import Monitor, Predictor, UserError
from vitdd.base import paths
from vitdd.media.video.reader import Video
from vitdd.runtime.predictor import Look, Prediction


def test_a_trip(built, tmp_path, scenes):
    record(tmp_path / "drive.mp4", [(scenes.drink, 6), (scenes.dark, 6)])
    command = ["vitdd", "monitor", "drive.mp4", "--model", built / paths.EDGE_ONNX, "--out", "trip", "--annotate"]
    assert "3.0 s  level 1  drink" in shell(tmp_path, *command).stdout
    trip = read_trip(tmp_path / "trip")
    assert trip.events == [("drink", 0, 6), ("blocked", 6, 12)]
    assert trip.seconds == {"drink": 6, "blocked": 6} and trip.complete
    assert trip.rows["activity"].to_list() == ["drink"] * 60 + [None] * 60
    annotated = Video(str(tmp_path / "trip/annotated.mp4"))
    assert [frame.time_s for frame in annotated.frames()] == trip.rows["time_s"].to_list()

    printed = shell(tmp_path, *command, "--json", "--fps", "2").stdout.splitlines()
    alerts = [(alert["time_s"], alert["kind"], alert["level"]) for alert in map(json.loads, printed)]
    assert alerts == [(3, "drink", 1), (5, "drink", 2), (11, "blocked", 1)]
    assert read_trip(tmp_path / "trip").frames == 24


def test_a_gap_is_never_observed_time(tmp_path, edge, scenes):
    before = record(tmp_path / "a.ts", [(scenes.safe, 3), (scenes.drink, 1)])
    after = record(tmp_path / "b.ts", [(scenes.drink, 1), (scenes.safe, 3)], start=604)
    (tmp_path / "gap.ts").write_bytes(before.read_bytes() + after.read_bytes())
    trip = follow(edge, tmp_path / "gap.ts", tmp_path / "trip")
    assert (trip.duration_s, trip.distracted_s, trip.unjudged_s, trip.complete) == (608, 2, 600, False)
    assert trip.events == [("drink", 3, 4), ("gap", 4, 604), ("drink", 604, 605)]
    assert trip.alerts == [(604, "gap")]


@pytest.mark.parametrize(("suffix", "first"), [("mkv", 30), ("mp4", 30), ("mp4", 0)])
def test_a_hole_is_not_judged_and_the_end_is_read(tmp_path, edge, scenes, suffix, first):
    path = zero_frames(record(tmp_path / f"hole.{suffix}", [(scenes.safe, 12)], noise=3), first, first + 59)
    trip = follow(edge, path, tmp_path / "trip")
    assert (trip.duration_s, trip.unjudged_s, trip.attentive_s, trip.complete) == (12, 6, 6, False)


@pytest.mark.parametrize("name", ["raw.h264", "b-frames.avi", "two-cameras.mp4", "card"])
def test_every_form_of_one_drive_alerts_alike(tmp_path, edge, scenes, name):
    drive, path = [(scenes.safe, 2), (scenes.drink, 4), (scenes.safe, 2)], tmp_path / name
    if name == "card":
        record(path / "001.mp4", [(scenes.safe, 2), (scenes.drink, 2)])
        record(path / "002.mp4", [(scenes.drink, 2), (scenes.safe, 2)])
    else:
        record(path, *[[(scenes.road, 8)]] * name.startswith("two"), drive, options={"preset": "veryfast"})
    trip = follow(edge, path, tmp_path / "trip")
    assert (trip.duration_s, trip.alerts, trip.complete) == (8, [(5, "drink")], True)


@pytest.mark.parametrize(("crf", "preset"), [("18", "ultrafast"), ("28", "veryfast")])
def test_a_frozen_picture_is_a_camera_fault_from_its_start(tmp_path, edge, scenes, crf, preset):
    grainy = noisy(scenes.safe, 3, np.random.default_rng(0))  # The encoder never finishes refining it.
    path = record(tmp_path / "frozen.mp4", [(grainy, 20)], fps=5, options={"crf": crf, "preset": preset})
    trip = follow(edge, path, tmp_path / "trip")
    ((time, kind),) = trip.alerts
    assert kind == "frozen" and 12 <= time < 13 and trip.seconds["frozen"] > 19


def test_a_driver_who_sits_still_is_not(tmp_path, edge, scenes):
    trip = follow(edge, record(tmp_path / "still.mp4", [(scenes.safe, 20)], fps=5, noise=3), tmp_path / "trip")
    assert trip.seconds == {"safe": 20} and not trip.alerts


def test_footage_that_is_unfamiliar_only_over_time_neither_alerts_nor_counts_as_safe(built):
    edge, limit = Predictor(built / paths.EDGE_ONNX), 0.9
    edge.card = replace(edge.card, sustained_novelty=limit)
    monitor = Monitor(edge)
    script = [(10, "safe", 0.7 * limit), (1, "safe", 0.99), (10, "safe", 0.7 * limit), (20, "drink", 0.99)]
    novelties = [(activity, novelty) for seconds, activity, novelty in script for _ in range(10 * seconds)]
    for number, (activity, novelty) in enumerate(novelties):
        probabilities = {name: float(name == activity) for name in edge.classes}
        monitor.take(Look(Prediction(None, "ok", activity, 1, probabilities, novelty=novelty)), number / 10)
    assert [(event.kind, event.start_s, event.level) for event in monitor.finish()] == [("unfamiliar", 21, 1)]
    assert monitor.summary()["seconds"] == {"safe": 21, "unfamiliar": 20}


def test_a_folder_of_trips_gets_an_overview(built, tmp_path, scenes):
    record(tmp_path / "card/20260101_080000.mp4", [(scenes.drink, 4)])
    record(tmp_path / "card/20260101_170000.mp4", [(scenes.safe, 4)])
    record(tmp_path / "card/=other.mp4", [(scenes.road, 6)])
    result = shell(tmp_path, "vitdd", "monitor", "card", "--model", built / paths.EDGE_ONNX, "--out", "trips")
    assert "vitdd use --data" in result.stderr
    assert dict(pl.read_csv(tmp_path / "trips/trips.csv").select("trip", "verdict").iter_rows()) == {
        "20260101_080000": "distracted",
        "20260101_170000": "attentive",
        "_other": "not judged",
    }
    assert "1 of 3 trips" in (tmp_path / "trips/index.html").read_text()


def test_the_python_monitor_takes_any_clock_and_hears_a_dead_camera(edge, scenes):
    monitor, rng, start = Monitor(edge), np.random.default_rng(0), 1_800_000_000
    alerts = [a for n in range(20) for a in monitor.update(np.asarray(noisy(scenes.drink, 2, rng)), start + n / 5)]
    alerts += [a for second in range(4, 12) for a in monitor.wait(start + second)]
    assert [(alert.time_s - start, alert.kind) for alert in alerts] == [(3, "drink"), (9, "gap")]
    with pytest.raises(UserError, match="never go back"):
        monitor.update(scenes.safe, start)
    assert [event.kind for event in monitor.finish()] == ["drink", "gap"]


def test_the_monitor_needs_no_torch(built):
    code = (
        "import sys, vitdd; vitdd.Monitor().update('artifacts/demo/drivers/d01/safe/0.jpg', 0); "
        "assert not {'torch', 'dvc', 'polars'} & set(sys.modules)"
    )
    assert shell(built, sys.executable, "-c", code).returncode == 0


def test_a_model_of_format_1_is_cautious_too():
    card = Predictor(ROOT / "tests/formats/1/edge.onnx").card
    assert card.caution == 27 and card.sustained_novelty < 1


def test_a_truncated_file_keeps_what_was_analysed(tmp_path, edge, scenes):
    data = record(tmp_path / "clip.mkv", [(scenes.drink, 20)]).read_bytes()
    (tmp_path / "clip.mkv").write_bytes(data[: len(data) // 2])
    trip = follow(edge, tmp_path / "clip.mkv", tmp_path / "trip")
    assert 5 < trip.duration_s < 15 and "ends after" in trip.problem and trip.alerts


@pytest.mark.parametrize(
    ("source", "message"),
    [("params.yaml", "Cannot open"), ("none.mp4", "not a file"), ("77", "connected"), ("reports/plots", "no videos")],
)
def test_what_is_not_footage(built, tmp_path, source, message):
    assert message in one_line_error(shell(built, "vitdd", "monitor", source, "--out", tmp_path / "trip", ok=False))
    assert not (tmp_path / "trip").exists()
