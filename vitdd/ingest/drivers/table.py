"""A user's own frames, listed in a table of path and class."""

from vitdd.base.errors import UserError
from vitdd.ingest.drivers import folders
from vitdd.ingest.drivers.classes import name_classes
from vitdd.ingest.find_tables import PATH_HEADERS, LabelTable, find_tables
from vitdd.ingest.label_tables import Row
from vitdd.ingest.tree import Tree, split_name
from vitdd.store.listing import Listing

REQUIRED = {"path": PATH_HEADERS, "class": ["class", "label", "activity", "class name"]}
OPTIONAL = {"driver": ["driver", "driver id", "subject", "subject id", "person"], "split": ["split"]}


def read_table_or_folders(tree: Tree) -> Listing | None:
    """A table outranks the folders, which may then be named for anything."""
    found = find_tables(tree, REQUIRED, OPTIONAL)
    if found.tables:
        listing: Listing | None = _read_tables(tree, found.tables)
    elif found.doubts:  # Reading the folders instead might ignore the labels that the user meant.
        raise found.doubts[0]
    else:
        listing = folders.read(tree)
    if listing:
        listing.notes += found.notes
    elif found.refusals:
        raise found.refusals[0]
    return listing


def driver_and_split(row: Row, rows_have: set[str]) -> tuple[str | None, str | None]:
    """`rows_have` is from `filled_fields`: what one row gives, all must."""
    driver = row.required("driver") if "driver" in rows_have else None
    split = split_name(row.required("split")) if "split" in rows_have else None
    if "split" in rows_have and not split:
        raise UserError(f"{row.where} has the split {row['split']!r}. Use train, val or test.")
    return driver, split


def filled_fields(rows: list[Row]) -> set[str]:
    """The optional fields that any row has a value for."""
    return {name for name in OPTIONAL if any(row[name] for row in rows)}


def _read_tables(tree: Tree, tables: list[LabelTable]) -> Listing:
    listing = Listing("table", [])
    for table in tables:
        rows_have = filled_fields(table.rows)
        for row in table.rows:
            label = row.required("class")
            driver, split = driver_and_split(row, rows_have)
            if path := tree.locate(listing, row, table.folders, row.required("path")):
                listing.add(path, label, driver, split or table.split)
    return name_classes(listing)
