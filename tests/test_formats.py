"""Files that earlier releases wrote, from the tiny synthetic demo, must keep opening."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
import torch

from vitdd import Predictor, UserError
from vitdd.base.formats import FORMAT_VERSION
from vitdd.base.labels import ACTIVITIES
from vitdd.evaluation.predictions import Predictions
from vitdd.models.weights import load_model
from vitdd.store.listing import Origin
from vitdd.store.manifests import read_manifest
from vitdd.store.record import inherit
from vitdd.store.splits import Split


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_files_open(version):
    folder = Path(__file__).parent / "formats" / str(version)
    table, info = read_manifest(folder / "pseudo_labels.parquet")
    stored = pl.read_parquet(folder / "pseudo_labels.parquet")
    assert table.select(stored.columns).equals(stored) and table["key"].n_unique() == 210 and info["synthetic"]
    frames, _ = read_manifest(folder / "manifest.parquet")
    assert frames["row"].to_list() == list(range(210)) and frames["time"].max() == 2
    split = Split.read(folder / "split.parquet", frames, Origin("folders", list(ACTIVITIES), "unknown", True))
    predictions = Predictions.read(folder).where("split", "test")
    assert predictions.rows["key"].equals(split.part("test")["key"]) and predictions.scores()["accuracy"] > 0

    # Its drivers are known to the guard, even where its frames are not.
    assert len(inherit(folder / "student.safetensors", split).trained.drivers) == 4
    with pytest.raises(UserError, match="now test drivers"):
        swapped = split.table.with_columns(pl.col("split").replace({"train": "test", "test": "train"}))
        inherit(folder / "student.safetensors", replace(split, table=swapped))
    student, _ = load_model(folder / "student.safetensors")
    assert student.spec.classes == list(ACTIVITIES)
    assert student(torch.zeros(1, 3, 48, 64), torch.zeros(1, 3, 32, 32))["emotion"].shape == (1, 8)
    assert Predictor(folder / "edge.onnx")(folder / "drawn.jpg").activity == "drink"
