import json
import signal
import subprocess
from fractions import Fraction

import av
import numpy as np
import polars as pl
import pytest
from helpers import ENVIRONMENT, ROOT, one_line_error, shell
from PIL import Image

from vitdd.base import paths
from vitdd.faces.detectors import CASCADE_MODEL, create_detector
from vitdd.media.video import Video
from vitdd.trip.annotate import hide_faces


@pytest.fixture
def image(built):
    return Image.open(built / paths.DEMO / "drivers/d01/drink/1.jpg")


def record(path, image, milliseconds, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 10, {"preset": "ultrafast", "g": "10"}, time_base=Fraction(1, 1000))
        stream.codec_context.width, stream.codec_context.height = image.size
        if rotation:
            stream.set_display_rotation(rotation)
        for time in milliseconds:
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_variable_frame_times_count_from_the_first_frame(tmp_path, image, suffix):
    video = Video(str(record(tmp_path / f"clip.{suffix}", image, [7000, 7100, 7150, 9000, 9100])))
    assert [time for time, _ in video.frames()] == pytest.approx([0, 0.1, 0.15, 2, 2.1], abs=2e-3)
    assert video.problem is None


def test_joined_recordings_keep_counting(tmp_path, image):
    part = record(tmp_path / "part.ts", image, range(0, 1000, 100)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    assert [time for time, _ in Video(str(tmp_path / "joined.ts")).frames()] == pytest.approx(np.arange(20) / 10)


def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path):
    path = record(tmp_path / "clip.mkv", Image.new("RGB", (64, 48)), [0, 100])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4\xfff"))
    assert len(list(Video(str(path)).frames())) == 2


@pytest.mark.parametrize("rotation", [90, -90, 180])
def test_rotation_tags(tmp_path, image, rotation):
    path = record(tmp_path / "clip.mp4", image.rotate(-rotation, expand=True), [0, 100], rotation)
    _, shown = next(Video(str(path)).frames())
    assert abs(np.asarray(shown, int) - np.asarray(image)).mean() < 5


def test_a_trip(built, tmp_path, image):
    scenes = [image] * 60 + [Image.new("RGB", image.size)] * 60
    with av.open(str(tmp_path / "drive.mp4"), "w") as container:
        stream = container.add_stream("h264", 10, width=image.width, height=image.height)
        container.mux([packet for scene in scenes for packet in stream.encode(av.VideoFrame.from_image(scene))])
        container.mux(stream.encode())
    shell(tmp_path, "git", "init")
    command = ["vitdd", "monitor", "--model", built / paths.EDGE_ONNX, "--out", "trip"]
    printed = shell(tmp_path, *command, "drive.mp4", "--annotate", "--blur-faces").stdout
    assert "3.0 s  level 1  drink" in printed
    result = json.loads((tmp_path / "trip/events.json").read_text())
    assert result["duration_s"] == 12
    assert [(e["kind"], round(e["start_s"]), round(e["end_s"]), e["level"]) for e in result["events"]] == [
        ("drink", 0, 6, 2),
        ("blocked", 6, 12, 1),
    ]
    frames = pl.read_parquet(tmp_path / "trip/frames.parquet")
    assert frames["activity"].to_list() == ["drink"] * 60 + [None] * 60
    assert [time for time, _ in Video(str(tmp_path / "trip/annotated.mp4")).frames()] == frames["time_s"].to_list()
    assert (tmp_path / "trip/trip.html").read_text().count("data:image/jpeg") == 2
    untracked = shell(tmp_path, "git", "status", "--short", "-uall").stdout
    assert "trip.html" not in untracked and "annotated" not in untracked
    assert "another trip" in one_line_error(shell(tmp_path, *command, built / paths.DEMO / "drive.mp4", ok=False))


def test_blurring_removes_the_faces_detail_or_the_whole_frames():
    image, detector = Image.open(ROOT / "tests/formats/1/drawn.jpg"), create_detector(CASCADE_MODEL, 256, 0.3)
    face, wheel = list(map(int, detector(image)[0].box)), (220, 80, 260, 170)

    def sharpest(picture, box):
        return abs(np.diff(np.asarray(picture.convert("L").crop(box), int), axis=0)).max()

    hidden, missed = hide_faces(image, detector), hide_faces(image, lambda _: [])
    assert sharpest(image, face) > 50 and sharpest(hidden, face) < 12 and sharpest(missed, face) < 12
    assert sharpest(hidden, wheel) == sharpest(image, wheel) > 50 and sharpest(missed, wheel) < 12


def test_a_truncated_file_keeps_what_was_analysed(built, tmp_path, image):
    data = record(tmp_path / "clip.mkv", image, range(0, 20_000, 100)).read_bytes()
    (tmp_path / "clip.mkv").write_bytes(data[: len(data) // 2])
    assert "Not all of the footage" in shell(built, "vitdd", "monitor", tmp_path / "clip.mkv", "--out", tmp_path).stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 5 < summary["duration_s"] < 15 and not summary["complete"] and summary["alerts"]


def test_ctrl_c_keeps_what_was_analysed(built, tmp_path, image):
    clip = record(tmp_path / "clip.mp4", image, range(0, 200_000, 100))
    command = ["vitdd", "monitor", clip, "--out", tmp_path]
    with subprocess.Popen(command, cwd=built, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["problem"] == "interrupted"
    assert 30 < summary["frames"] == len(pl.read_parquet(tmp_path / "frames.parquet")) < 2000


@pytest.mark.parametrize(
    ("source", "message"), [("params.yaml", "Cannot open"), ("none.mp4", "not a file"), ("77", "connected")]
)
def test_what_is_not_footage(built, tmp_path, source, message):
    assert message in one_line_error(shell(built, "vitdd", "monitor", source, "--out", tmp_path / "trip", ok=False))
    assert not (tmp_path / "trip").exists()
