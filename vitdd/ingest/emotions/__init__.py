"""Face data sets for the teacher. Each reader returns None for a folder that is not its layout."""

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions import affectnet, folders, raf_db, table, yolo
from vitdd.ingest.tidy import tidy
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing


def recognise(tree: Tree, label_order: str | None, expected: bool = False) -> Listing | None:
    """The faces, or None if the folder holds something else. Where faces are `expected`, any table may list them."""
    read_table = table.read if expected else table.guess
    listing = (
        affectnet.read_full(tree)
        or affectnet.read_small(tree)
        or yolo.read(tree)
        or raf_db.read(tree)
        or folders.read(tree, label_order)
        or read_table(tree, label_order)
    )
    return listing and tidy(tree, listing)


def read_emotions(tree: Tree, label_order: str | None = None) -> Listing:
    """`label_order` is needed only where emotions are numbered from 0."""
    if (listing := recognise(tree, label_order, expected=True)) is None:
        raise UserError(
            f"{tree.root} is not a known face data set. Put the faces in folders named {', '.join(EMOTIONS)}."
        )
    return listing
