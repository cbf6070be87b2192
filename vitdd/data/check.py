"""What a data folder holds, and what is wrong with it."""

from typing import Any

import numpy as np
import polars as pl

from vitdd.data.config import Split
from vitdd.data.duplicates import THUMBNAIL, digest, nearest_copy, thumbnail
from vitdd.data.ingest import decode
from vitdd.data.listing import Listing
from vitdd.data.splits import split_listing
from vitdd.data.tree import Tree
from vitdd.errors import UserError

SIZE = (96, 128)


def check(tree: Tree, listing: Listing, split: Split | None) -> dict[str, Any]:
    """Opens every image. Face data sets pass no `split`, and their own is checked."""
    table, skipped, notes = listing.table(), list(listing.skipped), list(listing.notes)
    thumbnails = np.zeros((len(table), np.prod(THUMBNAIL)), np.uint8)
    digests: list[str | None] = []
    for row, (path, pixels) in enumerate(decode(tree.root, table, SIZE)):
        if isinstance(pixels, str):
            skipped.append({"path": path, "reason": pixels})
        else:
            thumbnails[row] = thumbnail(pixels)
        digests.append(None if isinstance(pixels, str) else digest(pixels))

    table = table.with_columns(digest=pl.Series(digests, dtype=pl.String), split=pl.col("official_split"))
    if split:
        try:
            table = table.with_columns(split=split_listing(listing, split)["split"])
        except UserError as error:
            notes.append(str(error))
    table = table.with_row_index("row").drop_nulls("digest")
    counts = dict(table["label"].value_counts().iter_rows())
    drivers = _counts(table["driver"])
    return {
        "layout": listing.layout,
        "images": len(table),
        "classes": {name: counts.get(name, 0) for name in listing.classes},
        "drivers": len(drivers),
        "images_by_driver": drivers,
        "splits": _counts(table["split"]),
        "skipped": skipped,
        "disagreements": listing.disagreements + _relabelled_copies(table),
        "duplicates": _crossing(table, thumbnails),
        "notes": notes,
    }


def _counts(column: pl.Series) -> dict[str, int]:
    return dict(sorted(column.drop_nulls().value_counts().iter_rows()))


def _relabelled_copies(table: pl.DataFrame) -> list[dict[str, str]]:
    firsts = table.with_columns(pl.col("path", "label").first().over("digest").name.prefix("first_"))
    reason = pl.format("identical to {}, which is labelled {}", "first_path", "first_label")
    return firsts.filter(pl.col("label") != pl.col("first_label")).select("path", reason=reason).to_dicts()


def _crossing(table: pl.DataFrame, thumbnails: np.ndarray) -> list[dict[str, str]]:
    """Held-out images with a copy in a split that is learned from or tuned on."""
    found = []
    for split, earlier in (("val", ["train"]), ("test", ["train", "val"])):
        held, others = table.filter(split=split), table.filter(pl.col("split").is_in(earlier))
        exact = {value: row for row, value in enumerate(others["digest"])}
        near = nearest_copy(thumbnails[held["row"].to_numpy()], thumbnails[others["row"].to_numpy()])
        for (path, value), close in zip(held.select("path", "digest").iter_rows(), near.tolist(), strict=True):
            if (row := exact.get(value, close)) >= 0:
                copy = {"copy": others["path"][row], "copy_split": others["split"][row]}
                found.append({"path": path, "split": split, **copy, "kind": "exact" if value in exact else "near"})
    return found
