"""Files that earlier releases wrote, from the tiny synthetic demo, must keep opening."""

from pathlib import Path

import pytest
import torch

from vitdd import Predictor
from vitdd.files import FORMAT_VERSION
from vitdd.labels import ACTIVITIES
from vitdd.manifests import read_manifest
from vitdd.models.weights import load_model


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_files_open(version):
    folder = Path(__file__).parent / "formats" / str(version)
    table, info = read_manifest(folder / "pseudo_labels.parquet")
    assert table.shape == (210, 20) and info["synthetic"]
    student, _ = load_model(folder / "student.safetensors")
    assert student.spec.classes == list(ACTIVITIES)
    assert student(torch.zeros(1, 3, 48, 64), torch.zeros(1, 3, 32, 32))["emotion"].shape == (1, 8)
    assert Predictor(folder / "edge.onnx")(folder / "drawn.jpg").activity == "drink"
