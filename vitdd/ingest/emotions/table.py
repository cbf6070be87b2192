"""Faces listed in a table of image and emotion, as in Kaggle's copies of RAF-DB."""

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions.names import add_face, name_labels
from vitdd.ingest.find_tables import PATH_HEADERS, find_tables
from vitdd.ingest.tree import Tree, split_name, split_of
from vitdd.store.listing import Listing

REQUIRED = {"path": [*PATH_HEADERS, "pth"], "emotion": ["emotion", "expression", "label", "class"]}
OPTIONAL = {"split": ["split"]}
OF_DRIVERS = {"driver": ["driver", "driver id"], "activity": ["activity"]}


def guess(tree: Tree, label_order: str | None) -> Listing | None:
    """As `read`, for a folder that may as well hold drivers, with a table of their activities or of a few emotions."""
    try:
        rows = [row for table in find_tables(tree, REQUIRED, OF_DRIVERS).tables for row in table.rows]
    except UserError:  # The drivers' reader will say what is wrong with the table, if anything is.
        return None
    if len(rows) < len(tree.images) / 2 or any(row["driver"] or row["activity"] for row in rows):
        return None
    return read(tree, label_order)


def read(tree: Tree, label_order: str | None) -> Listing | None:
    """Emotions may be named or numbered, as folders may."""
    found = find_tables(tree, REQUIRED, OPTIONAL)
    emotions = name_labels(tree, {row["emotion"] for table in found.tables for row in table.rows}, label_order)
    if len(set(emotions.values()) & set(EMOTIONS)) < 2:
        return None
    listing = Listing("emotion-table", list(EMOTIONS), notes=found.notes)
    for table in found.tables:
        for row in table.rows:
            if path := tree.locate(listing, row, table.folders, row.required("path")):
                split = split_name(row["split"]) or table.split or split_of(path)
                add_face(listing, path, emotions[row["emotion"]], split, f"{row['emotion']!r} names no emotion")
    return listing
