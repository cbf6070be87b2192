"""A workspace over drawn data with the smallest networks, to measure the pipeline around them."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from benchmarks.inputs import draw_drivers, draw_faces
from benchmarks.timing import measure
from vitdd.base import paths
from vitdd.workspace.settings import update_params
from vitdd.workspace.template import TEMPLATE

FEW_FRAMES, FEW_FACES = 400, 700
TINY = {"backbone": "test_vit", "pretrained": False, "epochs": 1, "layers": "head", "batch_size": 256}
SETTINGS: dict[str, Any] = {
    **{f"{section}.{key}": value for section in ("student", "teacher", "distill") for key, value in TINY.items()},
    "demo.sets": [],
    "ingest.data": "data/drivers",
    "ingest.size": [112, 160],
    "ingest_faces.data": "data/faces",
    "ingest_faces.size": 112,
    "student.face_size": 16,
    # The cascade is slow, so unless a detector is given it searches too little to find anything.
    "faces.detect_size": 64,
    "faces.min_found": 0,
}


@contextmanager
def workspace(frames: int, faces: int, detector: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        measure("vitdd", "init", folder)
        detection = {"faces.detector_file": str(detector.absolute()), "faces.detect_size": 288} if detector else {}
        update_params(SETTINGS | detection, folder / paths.PARAMS)
        draw_drivers(folder / SETTINGS["ingest.data"], frames)
        draw_faces(folder / SETTINGS["ingest_faces.data"], faces)
        yield folder


def build(folder: Path) -> Iterator[tuple[str, tuple[float, float]]]:
    """What `dvc repro` does, a step at a time: each step's name, seconds and megabytes."""
    for name, stage in YAML(typ="safe").load(TEMPLATE / "dvc.yaml")["stages"].items():
        if "foreach" not in stage:
            yield name, measure(sys.executable, "-m", f"stages.{name}", folder=folder)
    yield "DVC's hashing and caching", measure("dvc", "commit", "--force", folder=folder)
    measure("dvc", "repro", folder=folder)  # So that the next one is sure to find nothing to do.
    yield "dvc repro with nothing to do", measure("dvc", "repro", folder=folder)
