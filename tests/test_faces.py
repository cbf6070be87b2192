import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import params, picture
from PIL import Image

from vitdd import images, onnx_session, paths
from vitdd.data.drivers import read_drivers
from vitdd.data.ingest import ingest
from vitdd.data.store import open_store
from vitdd.data.tree import Tree
from vitdd.errors import UserError
from vitdd.faces import extract, packs
from vitdd.faces.crop import choose
from vitdd.faces.detectors import CASCADE_MODEL, create_detector


def test_the_drivers_face_is_the_one_in_the_drivers_place():
    driver, passenger = [-5, 20, 40, 60, 0.7], [100, 0, 190, 95, 0.9]
    boxes = np.array([passenger, driver])
    assert choose(boxes, (200, 100), None).tolist() == passenger
    assert choose(boxes, (200, 100), (0.2, 0.4)).tolist() == [0, *driver[1:]]
    assert choose(boxes[:0], (200, 100), None) is None


def test_too_few_faces_stop_the_stage(tmp_path):
    for name in "ab":
        Image.new("RGB", (64, 48), "grey").save(picture(tmp_path / "data" / name / "1.jpg"))
    ingest(tmp_path / "data", read_drivers(Tree(tmp_path / "data")), tmp_path / "frames", (16, 16), 0, "activity")
    with pytest.raises(UserError, match=r"only 0% .* insightface"):
        extract.extract_faces(
            tmp_path / "data",
            open_store(tmp_path / "frames"),
            tmp_path / "faces",
            params().faces,
            CASCADE_MODEL,
            32,
            0.5,
        )
    assert not list((tmp_path / "faces").iterdir())


def test_detection_resumes_but_not_under_other_settings(built, tmp_path, monkeypatch):
    frames, config, loaded = open_store(built / paths.FRAMES), params().faces, []
    frames.table = frames.table.head(12)
    load = images.load

    def interrupted(path):
        loaded.append(path)
        if len(loaded) == stop:
            raise KeyboardInterrupt
        return load(path)

    def run(config):
        loaded.clear()
        extract.extract_faces(built / paths.DEMO / "drivers", frames, tmp_path / "out", config, CASCADE_MODEL, 32, 0.5)
        return len(loaded)

    monkeypatch.setattr(extract, "CHUNK", 4)
    monkeypatch.setattr(images, "load", interrupted)
    stop = 10
    with pytest.raises(KeyboardInterrupt):
        run(config)
    stop = None
    assert run(replace(config, detect_size=240)) == 12
    assert run(config) == 4
    assert (open_store(tmp_path / "out").pixels == open_store(built / paths.FACES).pixels[:12]).all()


def test_a_pack_is_downloaded_once_and_a_failure_names_the_remedy(tmp_path, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as pack:
        pack.writestr("w600k.onnx", "other")
        pack.writestr("det_500m.onnx", "detector")

    class Releases(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(archive.getvalue()[: None if "buffalo_sc" in self.path else 40])

    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    with HTTPServer(("127.0.0.1", 0), Releases) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(packs, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        packs.pack_detector("buffalo_sc")
        with pytest.raises(UserError, match="vitdd use --detector"):
            packs.pack_detector("buffalo_l")
        server.shutdown()
    assert packs.pack_detector("buffalo_sc").read_bytes() == b"detector"


def test_a_wrong_detector_file_is_refused():
    with pytest.raises(UserError, match="not SCRFD"):
        create_detector(b"junk", 320, 0.5)


def test_a_cpu_runtime_beside_a_gpu_names_the_repair(built, monkeypatch, capsys):
    monkeypatch.setattr(onnx_session, "has_gpu", lambda: True)
    monkeypatch.setattr(onnx_session.ort, "get_available_providers", lambda: [onnx_session.CPU])
    onnx_session.create_session(str(built / paths.EDGE_ONNX), gpu=True)
    assert "--force-reinstall --no-deps onnxruntime-gpu" in capsys.readouterr().err


def test_real_drivers_faces_are_found(real_data):
    config = params("cpu").faces
    detector = create_detector(
        (real_data / "detector/det_2.5g.onnx").read_bytes(), config.detect_size, config.threshold
    )
    files = sorted((real_data / "state-farm/imgs/train").rglob("*.jpg"))[::40]
    boxes = [box for file in files if (box := choose(detector(images.load(file)), (640, 480), None)) is not None]
    assert len(boxes) >= 0.93 * len(files)
    x0, y0, x1, y1, _ = np.median(boxes, 0)
    assert 100 < x0 < x1 < 320 and 50 < y0 < y1 < 260
