"""The AUC Distracted Driver data sets. Neither names its drivers."""

import posixpath
import re

from vitdd.base.errors import UserError
from vitdd.base.labels import ACTIVITIES
from vitdd.ingest.label_tables import plain, read_rows
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

# In the order of v1's ids, which is not State Farm's.
V1_FOLDERS = {
    "drivesafe": "safe",
    "textleft": "text_left",
    "talkleft": "phone_left",
    "textright": "text_right",
    "talkright": "phone_right",
    "adjustradio": "radio",
    "drink": "drink",
    "hairmakeup": "hair_makeup",
    "reachbehind": "reach_behind",
    "talkpassenger": "passenger",
}
# Camera 1's test/c0 frames with these numbers are reported to show a training driver.
MISPLACED = {str(number) for number in range(322, 416)}
CAMERA = r"cam(?:era)?[ _]?([12])"


def read(tree: Tree, camera: int, corrected: bool) -> Listing | None:
    """v2 if it is there, since v1 is split at random and holds the same frames."""
    v2, v1 = _read_v2(tree, camera, corrected), _read_v1(tree)
    if v2 and v1:
        v2.notes.append(
            "AUC v1 is here too and is left out: it holds v2's frames. Point at its folder to use it alone."
        )
    return v2 or v1


def _read_v2(tree: Tree, camera: int, corrected: bool) -> Listing | None:
    frames = r"(train|test)/c(\d)/([^/]+)\.\w+"
    if own := re.fullmatch(CAMERA, tree.root.resolve().name, re.IGNORECASE):
        camera = int(own[1])
        found = [(match.string, own[1], *match.groups()) for match in tree.matching(frames)]
    else:
        found = [(match.string, *match.groups()) for match in tree.matching(f"{CAMERA}/{frames}")]
    if not found:
        return None
    listing = Listing("auc-v2", list(ACTIVITIES), official_by="driver")
    for path, number, split, code, stem in found:
        if int(number) == camera:
            moved = corrected and camera == 1 and code == "0" and stem in MISPLACED
            listing.add(path, ACTIVITIES[int(code)], split="train" if moved else split.lower())
    if not listing.entries:
        raise UserError(f"{tree.root} has no frames from AUC's Camera {camera}. Set ingest.camera to {3 - camera}.")
    return listing


def _read_v1(tree: Tree) -> Listing | None:
    tables = {split: tree.one(rf"{split}_data_list\.csv") for split in ("train", "test")}
    if not any(tables.values()):
        return None
    listing = Listing("auc-v1", list(ACTIVITIES), official_by="image")
    found = {(plain(match[1]), match[2].lower()): match.string for match in tree.matching(r"([^/]+)/([^/]+)")}
    ids = {folder: str(number) for number, folder in enumerate(V1_FOLDERS)}
    for split, table in tables.items():
        if table is None:
            raise UserError(f"{tree.root} lacks AUC v1's {split.title()}_data_list.csv. Unpack the whole data set.")
        for row in read_rows(tree.root / table, {"image": ["Image"], "label": ["Label"]}, columns=["Image", "Label"]):
            parent, name = posixpath.split(row.required("image").replace("\\", "/"))
            folder = plain(posixpath.basename(parent))
            if not (path := found.get((folder, name.lower()))):
                listing.skip(row["image"], "file is missing")
            elif ids.get(folder) != row["label"]:
                listing.disagree(path, f"the table says {row['label']}, the folder {ids.get(folder, folder)}")
            else:
                listing.add(path, V1_FOLDERS[folder], split=split)
    return listing
