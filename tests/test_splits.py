import shutil

import polars as pl
import pytest
from helpers import split_config
from hypothesis import given
from hypothesis import strategies as st

from vitdd.data.drivers import read_drivers
from vitdd.data.splits import STATE_FARM_TEST, split_frames, split_listing
from vitdd.data.tree import Tree
from vitdd.errors import UserError

INFO = {"layout": "table", "official_by": "unknown", "synthetic": False}


def frames(sizes, official=None):
    rows = [(f"d{d}/{i}.jpg", f"d{d}", "ab"[i % 2], f"{d}/{i}") for d, size in enumerate(sizes) for i in range(size)]
    table = pl.DataFrame(rows, ["path", "driver", "activity", "digest"], orient="row")
    return table.with_columns(
        official_split=pl.col("driver").replace_strict(official or {}, default=None, return_dtype=pl.String)
    )


def drivers(table, split):
    return set(table.filter(split=split)["driver"])


def empty_files(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@given(st.lists(st.integers(1, 12), min_size=3, max_size=15), st.integers(0, 99), st.sampled_from(["driver", "image"]))
def test_splits_are_complete_disjoint_and_ignore_row_order(sizes, seed, by):
    table, config = frames(sizes), split_config(seed=seed, by=by)
    result, _ = split_frames(table, INFO, config)
    assert result["path"].to_list() == sorted(table["path"])
    assert set(result["split"]) == {"train", "val", "test"}
    assert result.equals(split_frames(table.sample(fraction=1, shuffle=True, seed=seed), INFO, config)[0])
    if by == "driver":
        assert sum(len(drivers(result, name)) for name in ("train", "val", "test")) == len(sizes)


@given(st.integers(0, 99), st.sampled_from(["driver", "image"]))
def test_an_identical_image_is_never_in_two_splits(seed, by):
    table = frames([9] * 6).with_columns(digest=pl.col("digest").str.replace(r".*/([0-2])$", "copy$1"))
    result, how = split_frames(table, INFO, split_config(seed=seed, by=by))
    assert result.join(table, "path").group_by("digest").agg(pl.col("split").n_unique())["split"].max() == 1
    assert len(result) + how["copies_left_out"] == len(table)


@pytest.mark.parametrize("rotate", ["test", "val"])
def test_folds_hold_out_each_driver_once(rotate):
    results = [split_frames(frames([2] * 12), INFO, split_config(fold=k, folds=4, rotate=rotate))[0] for k in range(4)]
    held = [driver for result in results for driver in drivers(result, rotate)]
    assert len(held) == len(set(held)) == (12 if rotate == "test" else 8)
    if rotate == "val":
        assert not set(held) & drivers(results[0], "test")


def test_an_official_split_is_honoured_unless_it_shares_a_driver():
    table = frames([4] * 5, {"d0": "test", "d1": "val"})
    result, how = split_frames(table, INFO, split_config())
    assert (drivers(result, "test"), drivers(result, "val"), how["official"]) == ({"d0"}, {"d1"}, True)
    table[5, "official_split"] = "test"
    with pytest.raises(UserError, match="driver d1 on two sides"):
        split_frames(table, INFO, split_config())


def test_without_drivers_there_is_no_silent_split_by_image():
    with pytest.raises(UserError, match="--split image"):
        split_frames(frames([20]).with_columns(driver=pl.lit(None, pl.String)), INFO, split_config())


def test_named_drivers():
    result, _ = split_frames(frames([2] * 4), INFO, split_config(test_drivers=["D1 "], val_drivers=[]))
    assert (drivers(result, "test"), drivers(result, "val")) == ({"d1"}, set())
    with pytest.raises(UserError, match="val_drivers names d1"):
        split_frames(frames([2] * 4), INFO, split_config(test_drivers=["d1"], val_drivers=["d1"]))


def test_the_full_state_farm_split(real_data, tmp_path):
    table = shutil.copy(real_data / "lists/state-farm-full.csv", tmp_path / "driver_imgs_list.csv")
    empty_files(tmp_path, (f"imgs/train/{code}/{name}" for _, code, name in pl.read_csv(table).rows()))
    result = split_listing(read_drivers(Tree(tmp_path)), split_config(val_drivers=[]))
    assert dict(result["split"].value_counts().rows()) == {"train": 15899, "test": 6525}
    assert sorted(drivers(result, "test")) == STATE_FARM_TEST


def test_the_full_auc_split(real_data, tmp_path):
    empty_files(
        tmp_path, ("Camera 1/" + "/".join(row) for row in pl.read_csv(real_data / "lists/auc-v2-camera1.csv").rows())
    )
    for name, counts in (("official", (10555, 1123)), ("corrected", (10638, 1040))):
        result = split_listing(read_drivers(Tree(tmp_path), auc_split=name), split_config(val_share=0))
        assert tuple(len(result.filter(split=split)) for split in ("train", "test")) == counts

    result = split_listing(read_drivers(Tree(tmp_path)), split_config()).filter(pl.col("split") != "test")
    parts = result.with_columns(
        code=pl.col("path").str.extract(r"/(c\d)/"), n=pl.col("path").str.extract(r"(\d+)\.").cast(int)
    )
    runs = parts.sort("n").group_by("code").agg(pl.col("split").rle_id().max())
    assert runs["split"].to_list() == [1] * 10
