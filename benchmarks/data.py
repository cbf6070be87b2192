"""Ingest against a Pillow loop, and the faces stage against insightface at its defaults."""

import tempfile
import time
from pathlib import Path

import cv2
import typer
from insightface.model_zoo import get_model
from PIL import Image

from benchmarks.timing import rate, report
from vitdd.data.drivers import read_drivers
from vitdd.data.ingest import ingest
from vitdd.data.store import open_store
from vitdd.faces.extract import extract_faces
from vitdd.workspace.settings import recipe_params


def main(folder: Path, detector: Path, count: int = 400) -> None:
    """FOLDER is a driver data set, and DETECTOR an SCRFD file."""
    params, listing = recipe_params("best"), read_drivers(folder)
    listing.rows = listing.rows[:: max(1, len(listing.rows) // count)][:count]
    files = [folder / row["path"] for row in listing.rows]
    plain = rate(bool(Image.open(file).convert("RGB").resize(params.ingest.size)) for file in files)
    default = get_model(str(detector))
    default.prepare(0)
    started = time.perf_counter()
    found = sum(len(default.detect(cv2.imread(str(file)))[0]) > 0 for file in files)
    insightface = len(files) / (time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as temporary:
        frames, faces = Path(temporary, "frames"), Path(temporary, "faces")
        started = time.perf_counter()
        ingest(folder, listing, frames, params.ingest.size, 0, "activity")
        ingested = time.perf_counter()
        extract_faces(
            folder, open_store(frames), faces, params.faces, detector.read_bytes(), params.ingest_faces.size, 0
        )
        report("faces", len(files) / (time.perf_counter() - ingested), insightface=insightface)
        report("ingest", len(files) / (ingested - started), pillow=plain)
        print(f"Frames with a face: {open_store(faces).info['found']:.1%}; insightface {found / len(files):.1%}")


if __name__ == "__main__":
    typer.run(main)
