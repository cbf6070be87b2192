"""What every stage does first: check all of params.yaml, and report failures in one line.

It cannot change what a stage writes, so dvc.yaml does not list it.
"""

import functools
import inspect
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import typer

from vitdd.errors import plain_errors
from vitdd.git import refuse_unignored
from vitdd.params import Params, load_params
from vitdd.paths import PARAMS, optional
from vitdd.training.config import Compute

__all__ = ["Params", "run"]

# Read when timm loads, which each stage does after importing this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def run(stage: Callable[..., None], trains: bool = False) -> None:
    """Run `stage(params, ...)` as a command. One that `trains` is started on every process that `compute` asks for."""

    @functools.wraps(stage)
    def command(**arguments: Any) -> None:
        with plain_errors():
            params = load_params(PARAMS)
            for data in (params.ingest.data, params.ingest_faces.data, params.unlabelled.data):
                if folder := optional(data):
                    refuse_unignored(folder)
            if trains and params.compute.processes * params.compute.machines > 1 and "RANK" not in os.environ:
                raise SystemExit(_torchrun(params.compute))
            stage(params, **arguments)

    signature = inspect.signature(stage)
    command.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    app()


def _torchrun(compute: Compute) -> int:
    meet = ["--standalone"]
    if compute.machines > 1:
        meet = [f"--nnodes={compute.machines}", "--rdzv-backend=c10d", f"--rdzv-endpoint={compute.rendezvous}"]
    module = sys.modules["__main__"].__spec__
    assert module, "stages run as `python -m stages.NAME`"
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={compute.processes}", *meet]
    return subprocess.call([*launcher, "-m", module.name, *sys.argv[1:]])
