"""AffectNet's two official releases."""

import math
import posixpath

import numpy as np

from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions.names import UNUSED, add_face, by_number
from vitdd.ingest.label_tables import read_rows
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

BOX = ["face_x", "face_y", "face_width", "face_height"]
COLUMNS = ["subDirectory_filePath", *BOX, "facial_landmarks", "expression", "valence", "arousal"]
FIELDS = {"path": COLUMNS[:1], "expression": ["expression"]} | {name: [name] for name in BOX}


def read_full(tree: Tree) -> Listing | None:
    """Whole photographs, with a table of face boxes."""
    first = next(tree.matching(r"(Manually_Annotated_Images)/.+"), None)
    if not first or not tree.named(r"training\.csv"):
        return None
    listing = Listing("affectnet", list(EMOTIONS))
    images = first.string[: first.start(1)] + first[1]
    # Some archives unpack into a second folder of the same name.
    folders = [images, f"{images}/{first[1]}"]
    for split, name in (("train", "training"), ("val", "validation")):
        table = tree.one(rf"{name}\.csv")
        for row in read_rows(tree.root / table, FIELDS, columns=COLUMNS) if table else ():
            emotion, box = by_number(row["expression"], "affectnet"), _box([row[name] for name in BOX])
            # People delete the images of the classes that they do not use, and that is no fault.
            missing = Listing("", []) if emotion in UNUSED else listing
            if not (path := tree.locate(missing, row, folders, row.required("path"))):
                continue
            if emotion in EMOTIONS and not box:
                listing.skip(path, "no face box")
            else:
                add_face(listing, path, emotion, split, f"unknown expression {row['expression']!r}", box)
    return listing


def _box(cells: list[str]) -> list[float] | None:
    try:
        x, y, width, height = map(float, cells)
    except ValueError:
        return None
    return [x, y, x + width, y + height] if min(width, height) >= 2 and math.isfinite(x + y + width + height) else None


def read_small(tree: Tree) -> Listing | None:
    """Cropped faces, each with a NumPy file that holds its expression."""
    images = list(tree.matching(r"((train|val)_set)/images/([^/]+)\.\w+"))
    if not images:
        return None
    listing = Listing("affectnet-small", list(EMOTIONS))
    for image in images:
        label = tree.root / posixpath.dirname(posixpath.dirname(image.string)) / "annotations" / f"{image[3]}_exp.npy"
        try:
            emotion = by_number(str(int(np.load(label).item())), "affectnet")
        except OSError, ValueError, EOFError:
            emotion = None
        add_face(listing, image.string, emotion, image[2].lower(), f"{label.name} is missing or holds no expression")
    return listing
