"""Frames without labels. Their drivers are noted where the folder names them, so that held-out ones stay out."""

import posixpath
import re
from collections.abc import Iterable

from vitdd.base.labels import driver_id, loose_driver_id
from vitdd.ingest.drivers.table import OPTIONAL
from vitdd.ingest.find_tables import PATH_HEADERS
from vitdd.ingest.label_tables import clean, covers, first_rows, read_rows
from vitdd.ingest.tidy import account_for_files
from vitdd.ingest.tree import Tree
from vitdd.store.listing import UNLABELLED, Listing

FIELDS = {"path": PATH_HEADERS, "driver": OPTIONAL["driver"]}


def read_unlabelled(tree: Tree, labelled_drivers: Iterable[str]) -> Listing:
    """A frame's driver comes from a table, else from a labelled driver's id among its folders or in its name."""
    known = {loose_driver_id(driver): driver for driver in labelled_drivers}
    listed = _listed_drivers(tree)
    listing = Listing(UNLABELLED, [])
    for path in tree.images:
        driver = listed.get(path) or _driver_in_path(f"{tree.root.name}/{path}", known)
        listing.add(path, "", driver)
    account_for_files(tree, listing)
    return listing


def _listed_drivers(tree: Tree) -> dict[str, str]:
    drivers, unused = {}, Listing(UNLABELLED, [])
    for name in tree.named(r"[^/]+\.(?:csv|tsv|parquet)"):
        if not any(covers(cells, FIELDS) for cells in first_rows(tree.root / name)):
            continue
        for row in read_rows(tree.root / name, FIELDS):
            if row["driver"] and (path := tree.locate_moved(unused, row, row.required("path"))):
                drivers[path] = driver_id(row["driver"])
    return drivers


def _driver_in_path(path: str, known: dict[str, str]) -> str | None:
    *folders, stem = driver_id(clean(posixpath.splitext(path)[0])).split("/")
    # A number alone inside a name counts frames or days, so there only an id with a letter is taken for one.
    phrases = [phrase for name in (*folders, stem) for phrase in _phrases(name) if not phrase.isdecimal()]
    for candidate in (*folders, *phrases):
        if driver := known.get(loose_driver_id(candidate)):
            return driver
    return None


def _phrases(name: str) -> list[str]:
    """Each run of up to three words, as `driver_7` in `driver_7_night`."""
    words = list(re.finditer(r"[^\W_]+", name))
    return [name[first.start() : last.end()] for i, first in enumerate(words) for last in words[i : i + 3]]
