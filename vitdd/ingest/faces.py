"""Finding and cropping the driver's face in every frame of a store, resumably."""

import hashlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock
from PIL import Image
from tqdm import tqdm

from vitdd.base.errors import UserError
from vitdd.base.files import atomic
from vitdd.base.parallel import ordered_map
from vitdd.base.paths import BOX_CROPS, scratch
from vitdd.faces.config import Faces
from vitdd.faces.crop import Crop, crop_face
from vitdd.faces.detectors import CASCADE_MODEL, Detector, create_detector
from vitdd.faces.face import Face
from vitdd.faces.place import Place, Sighting, find_place, sight
from vitdd.faces.pose import head_pose
from vitdd.media import images
from vitdd.store.pixels import Store, write_store
from vitdd.store.splits import shuffled

CHUNK = 256
PLACE_SAMPLE = 100
LANDMARKS = ("left_eye", "right_eye", "nose", "left_mouth", "right_mouth")
# The box, the size and the landmarks are in pixels; the centre is in shares of the frame, to compare across cameras.
COLUMNS = [
    *("face_x0", "face_y0", "face_x1", "face_y1", "face_score", "face_center_x", "face_center_y", "face_size"),
    *("face_yaw", "face_pitch", "face_roll"),
    *(f"face_{name}_{axis}" for name in LANDMARKS for axis in "xy"),
]


@dataclass(frozen=True)
class Search:
    """All that decides which crops come out, apart from the frames."""

    config: Faces
    model: bytes  # the detector's file
    size: int  # of a crop
    code: str  # the digest of the stage's code
    place: Place | None = None  # None: learn it from these frames


def extract_faces(root: Path, frames: Store, out: Path, search: Search) -> None:
    """Write a store with an aligned crop for each frame, and within it one of plain crops if they are asked for."""
    config, files = search.config, [root / path for path in frames.table["path"]]
    folders: dict[Crop, Path] = {"aligned": out}
    if config.student_crop == "box":
        folders["box"] = out / BOX_CROPS
    with ExitStack() as stack:
        stores = [stack.enter_context(write_store(folder, (search.size, search.size))) for folder in folders.values()]
        found = [np.empty((0, len(COLUMNS)), np.float32)]
        provider, place = None, search.place
        if files:
            detector = create_detector(search.model, config.detect_size, config.threshold, gpu=True)
            provider, place = detector.provider, place or _learn_place(root, frames, detector, config)
            saved = _saved_chunks(frames, search)
            stack.enter_context(FileLock(saved.with_suffix(".lock")))
            for chunk in _chunks(saved, files, detector, place, search.size, list(folders)):
                found.append(chunk["found"].copy())
                for number, store in enumerate(stores):
                    store.append(chunk["crops"][:, number])
            shutil.rmtree(saved, ignore_errors=True)

        faces = pl.DataFrame(np.concatenate(found), COLUMNS, orient="row").fill_nan(None)
        share = faces["face_score"].count() / max(1, len(files))
        if files and share < config.min_found:
            raise UserError(f"Faces were found in only {share:.0%} of the frames. {_advice(search.model)}")
        for store in stores:
            store.table = frames.table.select("key", "path").hstack(faces)
            store.info = {
                "detect_size": config.detect_size,
                "threshold": config.threshold,
                "place": place and asdict(place),
                "student_crop": config.student_crop,
                "found": share,
                "provider": provider,
            }
    if place and files:
        x, y = place.near
        print(f"Faces in {share:.1%} of {len(files)} frames, on {provider}. The driver's is near [{x:.2f}, {y:.2f}].")


def _learn_place(root: Path, frames: Store, detector: Detector, config: Faces) -> Place:
    def look(path: str) -> Sighting:
        image = _load(root / path)
        return sight(detector(image), image)

    sample = pl.Series(shuffled(frames.table["key"], seed=0)[:PLACE_SAMPLE])
    return find_place(list(ordered_map(look, frames.lookup(sample)["path"])), config.near)


def _saved_chunks(frames: Store, search: Search) -> Path:
    """The folder in which this very search, and no other, keeps its progress."""
    key = hashlib.sha256(search.model)
    key.update(repr((search.config, search.size, search.code, search.place, frames.digest)).encode())
    key.update(frames.table.select("key", "row").write_csv().encode())
    scratch().mkdir(exist_ok=True)
    return scratch() / f"faces-{key.hexdigest()[:24]}"


def _chunks(
    saved: Path, files: list[Path], detector: Detector, place: Place, size: int, crops: list[Crop]
) -> Iterator[np.ndarray]:
    """Records of `found` and `crops`, a chunk at a time. Each is saved, and read back after an interruption."""
    record = np.dtype([("found", "f4", len(COLUMNS)), ("crops", "u1", (len(crops), size, size, 3))])

    def one(file: Path) -> tuple[list[float], list[np.ndarray]]:
        image = _load(file)
        face = place.choose(detector(image), image)
        return _columns(face, image), [crop_face(image, face, size, crop) for crop in crops]

    if saved.exists():
        print("Resuming face detection.", file=sys.stderr)
    with tqdm(None, "faces", len(files), unit="frame", mininterval=1, delay=1) as bar:
        for start in range(0, len(files), CHUNK):
            part, path = files[start : start + CHUNK], saved / str(start)
            if not path.exists() or path.stat().st_size != len(part) * record.itemsize:
                chunk = np.array(list(ordered_map(one, part)), record)
                with atomic(path) as partial:
                    partial.write_bytes(chunk.tobytes())
            bar.update(len(part))
            yield np.fromfile(path, record)


def _columns(face: Face | None, image: Image.Image) -> list[float]:
    """The values of COLUMNS, with NaN for what is unknown."""
    values = []
    if face:
        values += [*face.box, face.score, *face.centre(image.size), face.size]
    if face and face.landmarks:
        points = np.array(face.landmarks)
        values += [*astuple(head_pose(points)), *points.ravel()]
    return values + [np.nan] * (len(COLUMNS) - len(values))


def _load(file: Path) -> Image.Image:
    try:
        return images.load(file)
    except images.Unreadable as error:
        raise UserError(f"{file} changed after it was ingested ({error}). Run `dvc repro` again.") from None


def _advice(model: bytes) -> str:
    if model == CASCADE_MODEL:
        return "The cascade finds only frontal faces; choose an insightface pack with `vitdd use --detector`."
    return (
        "The faces may be small, sideways or out of view: raise faces.detect_size, rotate the frames, "
        "or lower faces.min_found."
    )
