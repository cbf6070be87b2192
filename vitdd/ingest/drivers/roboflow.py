"""Roboflow's multi-label export: a `_classes.csv` in each split's folder, with a column of 0 and 1 for each class."""

import posixpath

from vitdd.base.errors import UserError
from vitdd.ingest.drivers.classes import name_classes
from vitdd.ingest.label_tables import clean, first_rows, plain, read_rows
from vitdd.ingest.tree import Tree, split_of
from vitdd.store.listing import Listing

PATH = "filename"


def read(tree: Tree) -> Listing | None:
    """An image with several classes is skipped, since the models give one."""
    tables = tree.named(r"_classes\.csv")
    if not tables:
        return None
    listing = Listing("roboflow", [])
    for table in tables:
        classes = _classes(tree, table)
        for row in read_rows(tree.root / table, {PATH: [PATH]} | {name: [name] for name in classes}):
            if odd := [name for name in classes if row[name] not in ("0", "1")]:
                raise UserError(f"{row.where} has {row[odd[0]]!r} under {odd[0]}. Use 0 or 1.")
            if not (path := tree.locate(listing, row, [posixpath.dirname(table)], row.required(PATH))):
                continue
            chosen = [name for name in classes if row[name] == "1"]
            if len(chosen) > 1:
                listing.disagree(path, f"it is marked {' and '.join(chosen)}")
            else:
                listing.add(path, chosen[0] if chosen else "unlabelled", split=split_of(table))
    return name_classes(listing)


def _classes(tree: Tree, table: str) -> list[str]:
    header = next((cells for cells in first_rows(tree.root / table) if PATH in map(plain, cells)), [])
    return [clean(cell) for cell in header if plain(cell) not in (PATH, "")]
