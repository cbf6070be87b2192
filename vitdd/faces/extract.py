"""Finding and cropping the driver's face in every frame of a store, resumably."""

import hashlib
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock
from tqdm import tqdm

from vitdd import images
from vitdd.data.store import Store, write_store
from vitdd.errors import UserError
from vitdd.faces.config import Faces
from vitdd.faces.crop import choose, crop_face
from vitdd.faces.detectors import CASCADE_MODEL, Detector, create_detector
from vitdd.files import atomic
from vitdd.parallel import ordered_map
from vitdd.paths import scratch

CHUNK = 256
# The box is in pixels; the centre is in shares of the frame, to compare across cameras.
COLUMNS = ["face_x0", "face_y0", "face_x1", "face_y1", "face_score", "face_center_x", "face_center_y"]


def extract_faces(
    root: Path, frames: Store, out: Path, config: Faces, model: bytes, size: int, min_found: float
) -> None:
    """Write a store of crops with a row for each frame."""
    paths = frames.table["path"].to_list()
    detector = create_detector(model, config.detect_size, config.threshold, gpu=True) if paths else None
    code = b"".join(path.read_bytes() for path in sorted([*Path(__file__).parent.glob("*.py"), Path(images.__file__)]))
    key = hashlib.sha256(repr((config, size, frames.info["digest"], paths)).encode() + model + code)
    saved = scratch() / f"faces-{key.hexdigest()[:24]}"
    saved.parent.mkdir(exist_ok=True)
    found = [np.empty((0, len(COLUMNS)), np.float32)]
    with FileLock(saved.with_suffix(".lock")), write_store(out, (size, size)) as store:
        if saved.exists():
            print("Resuming face detection.", file=sys.stderr)
        with tqdm(None, "faces", len(paths), unit="frame", mininterval=1, delay=1) as bar:
            for start in range(0, len(paths), CHUNK):
                assert detector
                files = [root / path for path in paths[start : start + CHUNK]]
                chunk = _chunk(saved / str(start), files, detector, config, size)
                store.append(chunk["crop"])
                found.append(chunk["found"].copy())
                bar.update(len(files))
        store.table = frames.table.select("path").hstack(
            pl.DataFrame(np.concatenate(found), COLUMNS, orient="row").fill_nan(None)
        )
        share = store.table["face_score"].count() / max(1, len(paths))
        shutil.rmtree(saved, ignore_errors=True)
        if paths and share < min_found:
            advice = (
                "The cascade finds only frontal faces; choose an insightface pack with `vitdd use --detector`."
                if model == CASCADE_MODEL
                else "The faces may be small, sideways or out of view: raise faces.detect_size, rotate the frames, "
                "or lower faces.min_found."
            )
            raise UserError(f"Faces were found in only {share:.0%} of the frames. {advice}")
        info: dict[str, Any] = {"detect_size": config.detect_size, "threshold": config.threshold, "found": share}
        store.info = info | {"provider": detector and detector.provider}
    if detector:
        print(f"Faces in {share:.1%} of {len(paths)} frames, on {detector.provider}")


def _chunk(saved: Path, files: list[Path], detector: Detector, config: Faces, size: int) -> np.ndarray:
    record = np.dtype([("found", "f4", len(COLUMNS)), ("crop", "u1", (size, size, 3))])
    if saved.exists() and saved.stat().st_size == len(files) * record.itemsize:
        return np.fromfile(saved, record)

    def one(file: Path) -> tuple[Any, np.ndarray]:
        try:
            image = images.load(file)
        except images.Unreadable as error:
            raise UserError(f"{file} changed after it was ingested ({error}). Run `dvc repro` again.") from None
        box = choose(detector(image), image.size, config.near)
        found = np.nan if box is None else [*box, *(box[:2] + box[2:4]) / 2 / image.size]
        return found, crop_face(image, box, size)

    chunk = np.array(list(ordered_map(one, files)), record)
    with atomic(saved) as partial:
        partial.write_bytes(chunk.tobytes())
    return chunk
