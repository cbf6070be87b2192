"""Label Studio's exports of image classification: CSV, TSV, JSON and JSON-MIN."""

import json
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from vitdd.base.errors import UserError
from vitdd.ingest.drivers.classes import name_classes
from vitdd.ingest.drivers.table import OPTIONAL, REQUIRED, driver_and_split, filled_fields
from vitdd.ingest.label_tables import Row, first_rows, plain, read_rows, read_text
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Listing

FIELDS = {"path": REQUIRED["path"], "class": ["choice", *REQUIRED["class"]]}
# What Label Studio puts before the name of a file that is uploaded to it.
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def read(tree: Tree) -> Listing | None:
    """Its paths are those on its own server, so images are found by how their paths end."""
    exports = [name for name in tree.named(r"[^/]+\.(?:csv|tsv|json)") if is_export(tree, name)]
    if not exports:
        return None
    if len(exports) > 1:
        raise UserError(f"{tree.root} holds both {exports[0]} and {exports[1]}. Keep the one export that you mean.")
    if exports[0].lower().endswith(".json"):
        rows = list(_json_rows(tree, exports[0]))
    else:
        rows = list(read_rows(tree.root / exports[0], FIELDS, OPTIONAL))

    listing, rows_have = Listing("label-studio", []), filled_fields(rows)
    for row in rows:
        if not (path := tree.locate_moved(listing, row, listed_path(tree, row))):
            continue
        if row["class"].startswith("{"):  # As in {"choices": ["drink", "radio"]}.
            listing.disagree(path, "several classes are chosen")
        else:
            listing.add(path, row["class"] or "unlabelled", *driver_and_split(row, rows_have))
    return name_classes(listing)


def is_export(tree: Tree, name: str) -> bool:
    """By the fields that Label Studio adds to every task."""
    if not name.lower().endswith(".json"):
        return any({"annotationid", "annotator"} <= set(map(plain, cells)) for cells in first_rows(tree.root / name))
    with (tree.root / name).open("rb") as file:
        start = file.read(10_000)
    marks = (b'"annotation_id"', b'"completed_by"', b'"annotations"', b'"timelinelabels"')
    return start.removeprefix(BOM_UTF8).lstrip().startswith(b"[") and any(mark in start for mark in marks)


def listed_path(tree: Tree, row: Row) -> str:
    """The row's `path`, which is a URL on Label Studio's server, as a file's path."""
    listed = unquote(row.required("path").split("?d=")[-1].split("?")[0])
    name = posixpath.basename(listed)
    return listed if tree.called(name) else UPLOAD_PREFIX.sub("", name)


def _json_rows(tree: Tree, name: str) -> Iterator[Row]:
    try:
        for number, task in enumerate(json.loads(read_text(tree.root / name)), 1):
            for record in _records(task):
                values = {plain(key): value for key, value in record.items() if value is not None}
                cells = {
                    field: str(values[plain(header)])
                    for field, headers in (FIELDS | OPTIONAL).items()
                    for header in headers
                    if plain(header) in values
                }
                yield Row(f"{tree.root / name} task {number}", cells)
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise UserError(f"{tree.root / name} is not a whole Label Studio export. Export it again, as CSV.") from None


def _records(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A task as JSON-MIN has it: one flat record for each annotation."""
    if "annotations" not in task:
        yield task
        return
    for annotation in task["annotations"]:
        if not annotation.get("was_cancelled"):
            choices = [choice for result in annotation["result"] for choice in result["value"].get("choices", ())]
            choice = {"choices": choices} if len(choices) > 1 else "".join(choices)
            yield task["data"] | {"choice": choice}
