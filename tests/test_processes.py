"""Training on several processes. A "machine" here is a launcher with a workspace of its own, on this host."""

import socket
import subprocess
import sys
import time

import psutil
import pytest
import torch
from helpers import ENVIRONMENT, copy_workspace, one_line_error, stage

from vitdd.base import paths
from vitdd.models.weights import load_tensors
from vitdd.workspace.settings import update_params

WEIGHTS = paths.STUDENT / paths.WEIGHTS
# Sums in another order differ in their last bits, which bf16 and Adam would magnify.
EXACT = {"compute.precision": "fp32", "student.optimizer": "sgd", "lr": 0.01, "student.micro_batch": 8}
SETTINGS = EXACT | {"student.epochs": 10}


@pytest.fixture(scope="module")
def alone(built, tmp_path_factory):
    folder = copy_workspace(built, tmp_path_factory.mktemp("alone") / "workspace")
    update_params(SETTINGS, folder / paths.PARAMS)
    stage(folder, "student")
    return load_tensors(folder / WEIGHTS)


@pytest.fixture
def machines(built, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"compute.machines": 2, "compute.rendezvous": f"127.0.0.1:{free.getsockname()[1]}"}
    folders = [copy_workspace(built, tmp_path / f"machine{rank}") for rank in range(2)]
    for folder in folders:
        update_params(SETTINGS | meeting, folder / paths.PARAMS)
        (folder / WEIGHTS).unlink()
    return folders


def start(folders, **environment):
    return [
        psutil.Popen(
            [sys.executable, "-m", "stages.student"],
            cwd=folder,
            env=ENVIRONMENT | {"NODE_RANK": str(rank), "OMP_NUM_THREADS": "1", **environment},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank, folder in enumerate(folders)
    ]


def finish(launchers):
    errors = [launcher.communicate(timeout=300)[1] for launcher in launchers]
    return [subprocess.CompletedProcess([], p.returncode, "", text) for p, text in zip(launchers, errors, strict=True)]


def assert_same_training(path, alone):
    weights, info = load_tensors(path)
    assert info["hardware"].startswith("2 x ")
    torch.testing.assert_close(weights, alone[0], atol=1e-4, rtol=1e-3)
    losses, expected = ([row["train_loss"] for row in run["history"]] for run in (info, alone[1]))
    assert losses == pytest.approx(expected, abs=1e-4)


def test_two_processes_match_one(workspace, alone):
    update_params(SETTINGS | {"compute.processes": 2})
    assert "Warning" not in stage(workspace, "student").stderr
    assert_same_training(WEIGHTS, alone)


def test_two_machines_resume_after_a_kill_and_only_the_first_writes(machines, alone, tmp_path):
    (eager := tmp_path / "eager").mkdir()
    (eager / "sitecustomize.py").write_text(
        "import os\nif 'RANK' in os.environ:\n import vitdd.training.resume as r; r.SAVE_SECONDS = 0.2"
    )
    launchers = start(machines, PYTHONPATH=str(eager))
    while launchers[0].poll() is None and not list(machines[0].glob(".vitdd/[!.]*.safetensors")):
        time.sleep(0.01)
    for worker in launchers[1].children():
        worker.kill()
    first, second = finish(launchers)
    assert "Another training process" in one_line_error(first) and "ended by SIGKILL" in one_line_error(second)

    first, second = finish(start(machines))
    assert first.returncode == second.returncode == 0 and "Resuming from step" in first.stderr
    assert_same_training(machines[0] / WEIGHTS, alone)
    assert not (machines[1] / WEIGHTS).exists() and not list(machines[1].glob(".vitdd/*.safetensors"))


def test_machines_with_other_settings_are_refused(machines):
    update_params({"lr": 0.02}, machines[1] / paths.PARAMS)
    assert all("The machines differ" in one_line_error(result) for result in finish(start(machines)))


def test_a_wrong_rank_is_refused(machines):
    assert "0 to 1" in one_line_error(stage(machines[0], "student", ok=False, NODE_RANK="2"))
