"""No trip is lost, and no face leaks."""

import errno
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from footage import follow, read_trip, record
from helpers import ENVIRONMENT, ROOT, one_line_error, shell
from PIL import Image, ImageOps

from vitdd import Policy
from vitdd.base import paths
from vitdd.faces.detectors import CASCADE_MODEL, create_detector
from vitdd.faces.face import Face
from vitdd.media.video.footage import find_footage
from vitdd.media.video.reader import Video
from vitdd.trip.blur import hide_faces
from vitdd.trip.follow import Follower


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory, scenes):
    """It alerts every 5 s, and takes a few seconds to follow."""
    part = record(tmp_path_factory.mktemp("clip") / "part.ts", [(scenes.drink, 4), (scenes.safe, 1)])
    part.write_bytes(part.read_bytes() * 150)
    return part


def start(built, folder, clip, *options):
    command = ["vitdd", "monitor", clip, "--model", built / paths.EDGE_ONNX, "--out", "trip", *options]
    return subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP, signal.SIGINT, "closed pipe"])
def test_however_it_ends_this_trip_and_the_last_are_kept(built, tmp_path, edge, scenes, long_clip, ending):
    follow(edge, record(tmp_path / "first.mp4", [(scenes.safe, 1)]), tmp_path / "trip")
    shell(tmp_path, "git", "init")
    with start(built, tmp_path, long_clip, "--overwrite", "--annotate") as process:
        heard = [float(process.stdout.readline().split()[0]) for _ in range(5)]
        process.stdout.close() if ending == "closed pipe" else process.send_signal(ending)
        assert b"Traceback" not in process.stderr.read()
    trip = read_trip(tmp_path / "trip")
    assert [time for time, _ in trip.alerts][:5] == heard
    assert not trip.complete and heard[-1] <= trip.rows["time_s"].max() < 749
    assert list(Video(str(tmp_path / "trip/annotated.mp4")).frames())[-1].time_s > heard[-1] - 5
    assert read_trip(tmp_path / "trip/earlier-1").complete

    (tmp_path / "trip/.trip.html.partial").touch()
    untracked = shell(tmp_path, "git", "status", "--short", "-uall").stdout
    assert "trip.html" not in untracked and "annotated" not in untracked


def test_the_files_never_lag_by_more_than_5_seconds(tmp_path, edge, scenes, monkeypatch):
    lags, read = [], Video.frames

    def watched(video):
        for frame in read(video):
            if frame.time_s > 5:
                lags.append(frame.time_s - read_trip(tmp_path / "trip").rows["time_s"].max())
            yield frame

    monkeypatch.setattr(Video, "frames", watched)
    monkeypatch.setattr("vitdd.trip.frame_log.PART_ROWS", 30)
    trip = follow(edge, record(tmp_path / "clip.mp4", [(scenes.safe, 11)]), tmp_path / "trip")
    assert max(lags) <= 5
    assert trip.rows["time_s"].to_list() == pytest.approx(np.arange(110) / 10)
    assert (tmp_path / "trip/frames.parquet").is_file()


def test_a_full_disk_keeps_what_was_written_and_silences_no_alert(tmp_path, edge, long_clip, monkeypatch):
    heard, write = [], Path.write_text

    def until_full(path, *arguments, **options):
        if len(heard) >= 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", until_full)
    (footage,) = find_footage([str(long_clip)], edge.strangeness, None).trips
    with pytest.raises(OSError, match="No space"):
        Follower(edge, Policy()).follow(footage, tmp_path, heard.append)
    assert len(read_trip(tmp_path).alerts) == 5 and not read_trip(tmp_path).complete


def test_a_second_monitor_on_one_folder_is_refused(built, tmp_path, long_clip):
    with start(built, tmp_path, long_clip) as first:
        first.stdout.readline()
        first.send_signal(signal.SIGSTOP)
        second = start(built, tmp_path, long_clip, "--overwrite").communicate()[1]
        first.kill()
    assert b"Another monitor is writing" in second


def test_only_the_same_footage_replaces_a_trip(built, tmp_path, scenes):
    command = ["vitdd", "monitor", "--model", built / paths.EDGE_ONNX, "--out", "trip"]
    shell(tmp_path, *command, record(tmp_path / "clip.mp4", [(scenes.safe, 1)]))
    shell(tmp_path, *command, (tmp_path / "clip.mp4").rename(tmp_path / "renamed.mp4"))
    new = record(tmp_path / "renamed.mp4", [(scenes.drink, 1)])
    assert "another trip" in one_line_error(shell(tmp_path, *command, new, ok=False))
    assert read_trip(tmp_path / "trip").seconds == {"safe": 1} and not list(tmp_path.glob("trip/earlier*"))


@pytest.mark.parametrize("found", ["the driver", "nobody", "a wrong place", "no detector"])
def test_no_face_stays_sharp_whatever_the_detector_finds(found):
    one, cascade = Image.open(ROOT / "tests/formats/1/drawn.jpg"), create_detector(CASCADE_MODEL, 256, 0.3)
    x0, y0, x1, y1 = map(int, cascade(one)[0].box)
    two = one.copy()
    two.paste(ImageOps.mirror(one.crop((x0, y0, x1, y1))), (one.width - (x1 - x0), 0))
    detectors = {
        "the driver": lambda _: cascade(one),
        "nobody": lambda _: [],
        "a wrong place": lambda _: [Face((0, 200, 20, 220), 1)],
    }

    def sharpest(picture, box):
        return abs(np.diff(np.asarray(picture.convert("L").crop(box), int), axis=0)).max()

    for box in ((x0, y0, x1, y1), (one.width - (x1 - x0), 0, one.width, y1 - y0)):
        assert sharpest(two, box) > 50 and sharpest(hide_faces(two, detectors.get(found)), box) < 20
