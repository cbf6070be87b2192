"""RAF-DB's basic set, as its authors distribute it."""

import posixpath

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions.names import by_number
from vitdd.ingest.label_tables import read_text
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing


def read(tree: Tree) -> Listing | None:
    """Its aligned faces. The file of labels is misspelt in the original."""
    if not (table := tree.one(r"list_par?tition_label\.txt")):
        return None
    listing = Listing("raf-db", list(EMOTIONS))
    images = {match[1].lower(): match.string for match in tree.matching(r"([^/]+)_aligned\.\w+")}
    for number, line in enumerate(read_text(tree.root / table).splitlines(), 1):
        if not (cells := line.split()):
            continue
        if len(cells) != 2 or not (emotion := by_number(cells[1], "raf-db")):
            raise UserError(
                f"{tree.root / table} line {number} is not an image and a label from 1 to 7. Use the basic set."
            )
        stem = posixpath.splitext(cells[0])[0].lower()
        if stem in images:
            listing.add(images[stem], emotion, split="test" if stem.startswith("test") else "train")
        else:
            listing.skip(f"{stem}_aligned.jpg", "file is missing")
    return listing
