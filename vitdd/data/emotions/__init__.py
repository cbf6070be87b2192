"""Face data sets for the teacher. Each reader returns None for a folder that is not its layout."""

from vitdd.data.emotions import affectnet, folders, raf_db, yolo
from vitdd.data.listing import Listing
from vitdd.data.tidy import tidy
from vitdd.data.tree import Tree
from vitdd.errors import UserError
from vitdd.labels import EMOTIONS


def recognise(tree: Tree, label_order: str | None) -> Listing | None:
    listing = (
        affectnet.read_full(tree)
        or affectnet.read_small(tree)
        or yolo.read(tree)
        or raf_db.read(tree)
        or folders.read(tree, label_order)
    )
    return listing and tidy(tree, listing)


def read_emotions(tree: Tree, label_order: str | None = None) -> Listing:
    if (listing := recognise(tree, label_order)) is None:
        raise UserError(
            f"{tree.root} is not a known face data set. Put the faces in folders named {', '.join(EMOTIONS)}."
        )
    return listing
