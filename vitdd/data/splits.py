"""Seeded splits into train, val and test, which do not depend on the order of rows."""

import hashlib
from collections.abc import Iterable
from typing import Any

import polars as pl

from vitdd.data.config import Split
from vitdd.data.listing import Listing
from vitdd.errors import UserError
from vitdd.labels import driver_id

STATE_FARM_TEST = ["p002", "p012", "p026", "p035", "p041", "p045", "p050", "p075"]
STATE_FARM_VAL = ["p022", "p056"]

SPLIT = pl.col("split")


def split_frames(frames: pl.DataFrame, info: dict[str, Any], config: Split) -> tuple[pl.DataFrame, dict[str, Any]]:
    """`path`, `driver` and `split` for each frame, and how they were divided.

    A frame identical to one in a more held-out split is left out.
    """
    table = frames.sort("path")
    official = table["official_split"].is_not_null().any() and info["official_by"] in (config.by, "unknown")
    official = official and config.test_drivers is None and not (config.fold is not None and config.rotate == "test")
    named = table["driver"].is_not_null().all()
    by = config.by if named or config.by == "image" or info["official_by"] == "driver" else "unknown"
    if config.by == "driver" and not named and not (official and (table["official_split"] == "test").any()):
        raise UserError(
            "This data set does not name its drivers, so it cannot be split by driver. Add a driver column or a "
            "folder for each driver, or choose --split image (split.by), which overstates accuracy."
        )
    if (config.test_drivers or config.val_drivers) and not (named and config.by == "driver"):
        raise UserError("split.test_drivers and val_drivers need a split by named drivers. Set them to null.")

    start = pl.col("official_split").fill_null("train") if official else pl.lit("train")
    table = table.with_columns(split=start)
    unit = "digest" if config.by == "image" else "driver"
    if official and by == "driver" and named:
        _check_disjoint(table)
    state_farm = info["layout"] == "state-farm" and config.by == "driver" and not info["synthetic"]

    if not (table["split"] == "test").any():
        table = _hold_out(table, unit, "test", config, config.test_drivers, STATE_FARM_TEST if state_farm else None)
    if config.val_drivers is not None or (config.fold is not None and config.rotate == "val"):
        table = table.with_columns(SPLIT.replace("val", "train"))
    if not (table["split"] == "val").any():
        if config.by == "driver" and not named:
            table = _contiguous_validation(table, config)
        else:
            standard = STATE_FARM_VAL if state_farm and config.fold is None and not config.test_drivers else None
            table = _hold_out(table, unit, "val", config, config.val_drivers, standard)

    rank = SPLIT.replace_strict({"train": 0, "val": 1, "test": 2})
    kept = table.filter(rank == rank.max().over("digest"))
    for name in ("train", "test"):
        if not (kept["split"] == name).any():
            raise UserError(f"No frames are left for {name}. Add drivers, or change the split section of params.yaml.")
    how = {"by": by, "official": bool(official), "copies_left_out": len(table) - len(kept)}
    return kept.select("path", "driver", "split"), how


def split_listing(listing: Listing, config: Split) -> pl.DataFrame:
    """The split of a data set whose images have not been opened, so copies are not known."""
    table = listing.table().with_columns(activity="label", digest="path")
    return split_frames(table, listing.info(), config)[0]


def shuffled(names: Iterable[str], seed: int) -> list[str]:
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest())


def _hold_out(
    table: pl.DataFrame, unit: str, name: str, config: Split, named: list[str] | None, standard: list[str] | None
) -> pl.DataFrame:
    """Move some of the training drivers, or images, to the split `name`."""
    units = shuffled(table.filter(SPLIT == "train")[unit].unique(), config.seed)
    share = config.test_share if name == "test" else config.val_share
    if config.fold is not None and config.rotate == name:
        if config.folds > len(units):
            raise UserError(f"{len(units)} drivers or images cannot make {config.folds} folds. Lower split.folds.")
        chosen = units[config.fold :: config.folds]
    elif named is not None:
        chosen = [driver_id(driver) for driver in named]
        if absent := sorted(set(chosen) - set(units)):
            raise UserError(
                f"split.{name}_drivers names {', '.join(absent)}, which is not among {', '.join(sorted(units))}."
            )
    elif share == 0:
        chosen = []
    elif standard and set(standard) <= set(units):
        chosen = standard
    elif standard and name == "test":
        absent = sorted(set(standard) - set(units))
        raise UserError(
            f"State Farm's test drivers {', '.join(absent)} are missing. Name others in split.test_drivers."
        )
    else:
        chosen = units[: max(1, round(share * len(units)))]
    return _move(table, pl.col(unit).is_in(pl.Series(chosen, dtype=pl.String).implode()), name)


def _contiguous_validation(table: pl.DataFrame, config: Split) -> pl.DataFrame:
    """Without driver ids, hold out the same stretch of each class: neighbouring frames show the same driver."""
    number = pl.col("path").str.extract(r"(\d+)\D*$").cast(pl.Float64)
    group = ["split", "activity"]
    place = (number.fill_null(0).rank("ordinal").over(group) - 0.5) / pl.len().over(group)
    if config.fold is not None:
        start, share = config.fold / config.folds, 1 / config.folds
    else:
        # A stretch at either end borders on training frames only once.
        start, share = (0 if config.seed % 2 else 1 - config.val_share), config.val_share
    return _move(table, (place >= start) & (place < start + share), "val")


def _move(table: pl.DataFrame, chosen: pl.Expr, name: str) -> pl.DataFrame:
    return table.with_columns(split=pl.when((SPLIT == "train") & chosen).then(pl.lit(name)).otherwise(SPLIT))


def _check_disjoint(table: pl.DataFrame) -> None:
    shared = table.filter(SPLIT.n_unique().over("driver") > 1)["driver"]
    if len(shared):
        raise UserError(
            f"The data set's own split has driver {shared[0]} on two sides. Name split.test_drivers to split it "
            "anew, or choose --split image (split.by), which overstates accuracy."
        )
