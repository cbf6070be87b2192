"""Cameras, streams and pipes. The servers are the tests' own, on this machine."""

import io
import json
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from footage import read_trip, record
from helpers import ENVIRONMENT, one_line_error, shell

from vitdd.media.video import live
from vitdd.media.video.frame import Frame


@contextmanager
def motion_jpeg(picture, port=0):
    """A network camera. Yields its port."""
    file, running = io.BytesIO(), True
    picture.save(file, "jpeg", quality=95)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while running:
                    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % file.tell()
                    self.wfile.write(header + file.getvalue() + b"\r\n")
                    time.sleep(0.05)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", port), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            running = False
            server.shutdown()


def test_a_stream_that_stops_and_starts_is_one_trip_with_a_gap(built, tmp_path, scenes):
    with motion_jpeg(scenes.drink) as port:
        url = f"http://me:hunter2@127.0.0.1:{port}/video?token=hunter2"
        command = ["vitdd", "monitor", url, "--out", tmp_path, "--json", "--levels", "1", "--camera-after", "2"]
        process = subprocess.Popen(command, cwd=built, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        kinds = [json.loads(process.stdout.readline())["kind"]]
    try:
        kinds.append(json.loads(process.stdout.readline())["kind"])  # while the server is still down
        with motion_jpeg(scenes.drink, port):
            kinds.append(json.loads(process.stdout.readline())["kind"])
            process.send_signal(signal.SIGINT)
            printed = b"".join(process.communicate(timeout=30))
    finally:
        process.kill()
    trip = read_trip(tmp_path)
    assert kinds == [kind for kind, *_ in trip.events] == ["drink", "gap", "drink"]
    assert trip.gap_s > 2 and not trip.complete

    refused = shell(built, "vitdd", "monitor", url, "--out", tmp_path / "none", ok=False)
    assert f"127.0.0.1:{port}" in one_line_error(refused)
    written = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"hunter2" not in printed + written + refused.stderr.encode()


def test_standard_input(built, tmp_path, scenes):
    clip = record(tmp_path / "clip.ts", [(scenes.safe, 2), (scenes.drink, 4), (scenes.safe, 2)])
    command = ["vitdd", "monitor", "-", "--out", tmp_path / "trip"]
    subprocess.run(command, cwd=built, env=ENVIRONMENT, input=clip.read_bytes(), check=True, capture_output=True)
    trip = read_trip(tmp_path / "trip")
    assert (trip.duration_s, trip.alerts, trip.complete) == (8, [(5, "drink")], True)


@pytest.mark.parametrize("kind", ["camera", "pipe"])
def test_a_slow_model_drops_frames_and_keeps_up(kind):
    produced = []

    def camera():
        for number in range(150):
            time.sleep(0.01)
            produced.append(number / 100)
            yield Frame(produced[-1], 0.01, "camera", None)

    video = SimpleNamespace(name="camera", problem=None, address=SimpleNamespace(kind=kind), frames=camera)
    judged = []
    for frame in live.Live(video, lambda: None).frames():
        judged.append((frame.time_s, produced[-1]))
        time.sleep(0.1)
    assert len(judged) < 75 and judged[-1][0] == 1.49
    assert max(newest - time for time, newest in judged) < 0.2


@pytest.mark.parametrize("clock_stood_still", [False, True])
def test_time_never_goes_back_after_a_silence(monkeypatch, clock_stood_still):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def source():
        for number in range(200):
            if number == 10:
                for _ in range(8):
                    clock.now += 0.5
                    yield None
            is_held_up = 10 <= number < 50 and not clock_stood_still
            clock.now += 0 if is_held_up else 0.1
            yield Frame(number / 10, 0.1, "camera", None)

    times = [item.time_s for item in live._after_silences(source())]
    assert times == sorted(set(times))
    assert times[-1] == pytest.approx(clock.now - 100, abs=0.3)
