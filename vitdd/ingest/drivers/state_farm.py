"""Kaggle's State Farm Distracted Driver Detection."""

import posixpath
import re

from vitdd.base.errors import UserError
from vitdd.base.labels import ACTIVITIES
from vitdd.ingest.label_tables import read_rows
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

COLUMNS = {"driver": ["subject"], "class": ["classname"], "image": ["img"]}


def read(tree: Tree) -> Listing | None:
    """The list gives each image's driver, and must agree with its folder on the class."""
    if not (table := tree.one(r"driver_imgs_list[^/]*\.csv")):
        return None
    listing = Listing("state-farm", list(ACTIVITIES))
    # Copies differ in the folders above c0..c9, and file names are unique across the data set.
    found = {match[2].lower(): match for match in tree.matching(r"(c\d)/([^/]+)")}
    for row in read_rows(tree.root / table, COLUMNS):
        code, name = row.required("class").lower(), posixpath.basename(row.required("image").replace("\\", "/"))
        if not re.fullmatch(r"c\d", code):
            raise UserError(f"{row.where} has the class {row['class']!r}. State Farm's classes are c0 to c9.")
        if not (match := found.get(name.lower())):
            listing.skip(f"{code}/{name}", "file is missing")
        elif match[1].lower() != code:
            listing.disagree(match.string, f"the table says {code}, the folder {match[1]}")
        else:
            listing.add(match.string, ACTIVITIES[int(code[1])], row.required("driver").lower())
    return listing
