import os
from pathlib import Path

import pytest
from helpers import copy_workspace, shell
from hypothesis import settings

from vitdd.workspace.settings import update_params

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# Small untrained networks, so that the tests need no download.
TINY = {
    "lr": 0.001,
    "demo.drivers": 7,
    "demo.frames_per_class": 3,
    "demo.faces_per_emotion": 10,
    "ingest.size": [48, 64],
    "ingest_faces.size": 32,
    "student.face_size": 16,
    "student.epochs": 4,
    "teacher.epochs": 2,
    "distill.backbone": "scratch",
    "distill.epochs": 40,
    "distill.teacher_weight": 0.05,
    "distill.augment.three_augment": 0,
    "distill.augment.rotate": 3,
    "distill.augment.mirror": 0,
    "compute.device": "cpu",
    **{f"{section}.pretrained": False for section in ("student", "teacher", "distill", "cnn")},
    **{f"{section}.backbone": "test_vit" for section in ("student", "teacher")},
    **{f"{section}.layers": "all" for section in ("student", "teacher")},
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A workspace after a real `dvc repro`, committed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("workspace")
    shell(folder, "vitdd", "init", ".")
    update_params(TINY, folder / "params.yaml")
    shell(folder, "dvc", "repro")
    shell(folder, "git", "add", "-A")
    shell(folder, "git", "commit", "-m", "Build")
    return folder


@pytest.fixture
def workspace(built, tmp_path, monkeypatch):
    """A copy to change, which is also the working directory."""
    folder = copy_workspace(built, tmp_path / "workspace")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("VITDD_TEST_DATA"):
        pytest.skip("VITDD_TEST_DATA is not set")
    return Path(os.environ["VITDD_TEST_DATA"])


@pytest.fixture(autouse=True)
def no_stray_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
