"""A folder for each emotion, named or numbered: FER2013, RAF-DB, and Kaggle's copies of AffectNet."""

from vitdd.data.emotions.names import by_name, by_number
from vitdd.data.listing import Listing
from vitdd.data.tables import NoHeader, read_rows
from vitdd.data.tree import Tree, split_of
from vitdd.errors import UserError
from vitdd.labels import EMOTIONS


def read(tree: Tree, label_order: str | None) -> Listing | None:
    images = list(tree.matching(r"([^/]+)/[^/]+"))
    emotions = _name_folders(tree, {image[1] for image in images}, label_order)
    # `none` or `neutral` alone could as well be a driver's activity.
    if len(set(emotions.values()) & set(EMOTIONS)) < 2:
        return None
    listing = Listing("emotion-folders", list(EMOTIONS))
    listed = _kaggle_labels(tree)
    for image in images:
        emotion = emotions[image[1]]
        if emotion is None:
            listing.skip(image.string, f"its folder, {image[1]}, names no emotion")
        elif emotion in EMOTIONS:
            listing.add(image.string, emotion, split=split_of(image.string))
            if (other := listed.get(image[0].lstrip("/").lower(), emotion)) != emotion:
                listing.disagreements.append({"path": image.string, "reason": f"labels.csv says {other}"})
    if listing.disagreements:
        listing.notes.append(
            f"labels.csv disagrees with the folder for {len(listing.disagreements)} faces, and the folder is used. "
            "`vitdd check` lists them; move a face to change its label."
        )
    return listing


def _name_folders(tree: Tree, folders: set[str], order: str | None) -> dict[str, str | None]:
    numbers = {int(folder) for folder in folders if folder.isdecimal()}
    if order is None and numbers == set(range(1, 8)):
        order = "raf-db"
    if order is None and numbers in (set(range(7)), set(range(8))):
        raise UserError(
            f"{tree.root} has folders numbered from 0, which AffectNet (0 is neutral) and FER2013 (0 is anger) order "
            "differently. Pass --label-order, or set ingest_faces.label_order, to affectnet or fer2013."
        )
    return {folder: by_name(folder) or (by_number(folder, order) if order else None) for folder in folders}


def _kaggle_labels(tree: Tree) -> dict[str, str]:
    table = tree.one(r"labels\.csv")
    try:
        rows = list(read_rows(tree.root / table, {"path": ["pth"], "label": ["label"]})) if table else []
    except NoHeader:
        return {}
    return {row["path"].replace("\\", "/").lower(): by_name(row["label"]) or row["label"] for row in rows}
