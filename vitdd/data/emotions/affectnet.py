"""AffectNet's two official releases."""

import math
import posixpath

import numpy as np

from vitdd.data.emotions.names import by_number
from vitdd.data.listing import Listing
from vitdd.data.tables import read_rows
from vitdd.data.tree import Tree
from vitdd.labels import EMOTIONS

BOX = ["face_x", "face_y", "face_width", "face_height"]
COLUMNS = ["subDirectory_filePath", *BOX, "facial_landmarks", "expression", "valence", "arousal"]
FIELDS = {"path": COLUMNS[:1], "expression": ["expression"]} | {name: [name] for name in BOX}


def read_full(tree: Tree) -> Listing | None:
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
            emotion = by_number(row["expression"], "affectnet")
            if emotion is None:
                listing.skip(row["path"], f"unknown expression {row['expression']!r}")
            elif emotion in EMOTIONS and (path := tree.locate(listing, row, folders, row.required("path"))):
                if box := _box([row[name] for name in BOX]):
                    listing.add(path, emotion, split=split, box=box)
                else:
                    listing.skip(path, "no face box")
    return listing


def _box(cells: list[str]) -> list[float] | None:
    try:
        x, y, width, height = map(float, cells)
    except ValueError:
        return None
    return [x, y, x + width, y + height] if min(width, height) > 0 and math.isfinite(x + y + width + height) else None


def read_small(tree: Tree) -> Listing | None:
    images = list(tree.matching(r"((train|val)_set)/images/([^/]+)\.\w+"))
    if not images:
        return None
    listing = Listing("affectnet-small", list(EMOTIONS))
    for image in images:
        label = tree.root / posixpath.dirname(posixpath.dirname(image.string)) / "annotations" / f"{image[3]}_exp.npy"
        try:
            emotion = by_number(str(int(np.load(label).item())), "affectnet")
        except (OSError, ValueError, EOFError):
            emotion = None
        if emotion is None:
            listing.skip(image.string, f"{label.name} is missing or holds no expression")
        elif emotion in EMOTIONS:
            listing.add(image.string, emotion, split=image[2].lower())
    return listing
