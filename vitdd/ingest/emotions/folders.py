"""A folder for each emotion, named or numbered: FER2013, RAF-DB, and Kaggle's copies of AffectNet."""

from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions.names import add_face, by_name, name_labels
from vitdd.ingest.label_tables import NoHeader, read_rows
from vitdd.ingest.tree import Tree, split_of
from vitdd.store.listing import Listing, Skip


def read(tree: Tree, label_order: str | None) -> Listing | None:
    """The folder decides, where Kaggle's labels.csv says otherwise."""
    images = list(tree.matching(r"([^/]+)/[^/]+"))
    emotions = name_labels(tree, {image[1] for image in images}, label_order)
    # `none` or `neutral` alone could as well be a driver's activity.
    if len(set(emotions.values()) & set(EMOTIONS)) < 2:
        return None
    listing = Listing("emotion-folders", list(EMOTIONS))
    listed = _kaggle_labels(tree)
    for image in images:
        emotion = emotions[image[1]]
        add_face(listing, image.string, emotion, split_of(image.string), f"its folder, {image[1]}, names no emotion")
        other = listed.get(image[0].lstrip("/").lower(), emotion)
        if emotion in EMOTIONS and other != emotion:
            listing.disagreements.append(Skip(image.string, f"labels.csv says {other}"))
    if listing.disagreements:
        listing.notes.append(
            f"labels.csv disagrees with the folder for {len(listing.disagreements)} faces, and the folder is used. "
            "`vitdd check` lists them; move a face to change its label."
        )
    return listing


def _kaggle_labels(tree: Tree) -> dict[str, str]:
    table = tree.one(r"labels\.csv")
    try:
        rows = list(read_rows(tree.root / table, {"path": ["pth"], "label": ["label"]})) if table else []
    except NoHeader:
        return {}
    return {row["path"].replace("\\", "/").lower(): by_name(row["label"]) or row["label"] for row in rows}
