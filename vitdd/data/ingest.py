"""Decoding a listing's images, once, into a store."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from vitdd import images
from vitdd.data.duplicates import digest
from vitdd.data.listing import Listing
from vitdd.data.store import write_store
from vitdd.errors import UserError
from vitdd.manifests import write_manifest
from vitdd.parallel import ordered_map


def decode(root: Path, table: pl.DataFrame, size: tuple[int, int]) -> Iterator[tuple[str, np.ndarray | str]]:
    """Each row's path with its pixels, or with the reason that there are none."""

    def one(path: str, box: list[float] | None) -> np.ndarray | str:
        try:
            image = images.load(root / path)
        except images.Unreadable as error:
            return str(error)
        if box and max(box[2] - box[0], box[3] - box[1]) > 2 * max(image.size):
            return "the face box is far larger than the image"
        return images.crop_square(image, box, size[0]) if box else images.resize(image, size)

    def many(rows: pl.DataFrame) -> list[tuple[str, np.ndarray | str]]:
        return [(path, one(path, box)) for path, box in rows.iter_rows()]

    decoded = chain.from_iterable(ordered_map(many, table.select("path", "box").iter_slices(32)))
    yield from tqdm(decoded, "decode", len(table), unit="image", mininterval=1, delay=1)


def ingest(root: Path, listing: Listing, out: Path, size: tuple[int, int], max_skipped: float, label: str) -> None:
    """Write the store, and `skipped.parquet` beside it. `label` names the manifest's class column."""
    table, skipped = listing.table(), list(listing.skipped)
    total = len(table) + len(skipped)
    digests: list[str | None] = []

    def check_skipped() -> None:
        if len(skipped) > max_skipped * total:
            first = skipped[0]
            raise UserError(
                f"Over {max_skipped:.1%} of the {total} images in {root} are unusable, such as {first['path']} "
                f"({first['reason']}). `vitdd check` lists them; repair them or raise max_skipped in params.yaml."
            )

    check_skipped()
    with write_store(out, size) as store:
        for path, pixels in decode(root, table, size):
            if isinstance(pixels, str):
                skipped.append({"path": path, "reason": pixels})
                check_skipped()
                digests.append(None)
            else:
                store.append(pixels)
                digests.append(digest(pixels))
        table = table.with_columns(digest=pl.Series(digests, dtype=pl.String)).drop_nulls("digest")
        store.table = table.drop("box").rename({"label": label})
        store.info = listing.info()
        write_manifest(out / "skipped.parquet", pl.DataFrame(skipped, {"path": pl.String, "reason": pl.String}), {})
    for note in listing.notes:
        print("Note:", note, file=sys.stderr)
    print(
        f"{len(table)} images ({listing.layout})"
        + f"; {len(skipped)} skipped, see {out}/skipped.parquet" * bool(skipped)
    )
