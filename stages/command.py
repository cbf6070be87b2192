"""What every stage does first: check all of params.yaml, and report failures in one line.

It cannot change what a stage writes, so dvc.yaml does not list it.
"""

import functools
import inspect
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from vitdd.base import garbage
from vitdd.base.errors import plain_errors
from vitdd.base.paths import optional
from vitdd.output.git import refuse_unignored
from vitdd.workspace.launch import launch, should_launch
from vitdd.workspace.params import Params
from vitdd.workspace.pipeline import code_digest, later_scores
from vitdd.workspace.settings import workspace_params
from vitdd.workspace.watch import set_watch

__all__ = ["Params", "code_digest", "is_first_process", "remove_later_scores", "run", "set_watch"]

# Read when timm and torch load, which each stage does after importing this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "FATAL")  # Else each attempt to reach another machine prints a C++ stack.
# OpenMP's threads spin while they wait. Beside any other busy process, a step would take over three times as long.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # Apple's GPU lacks a few operations.
garbage.pause()


def is_first_process() -> bool:
    """Of those that torchrun has started. Only it writes."""
    return os.environ.get("RANK", "0") == "0"


def remove_later_scores(name: str) -> None:
    """They are an earlier model's. `dvc exp run TARGET` would commit them, and show them beside the new one."""
    for path in later_scores(name):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def run(stage: Callable[..., None], trains: bool = False) -> None:
    """Run `stage(params, ...)` as a command. One that `trains` is started on every process that `compute` asks for."""
    garbage.resume()
    name = Path(inspect.getfile(stage)).stem

    @functools.wraps(stage)
    def command(**arguments: Any) -> None:
        with plain_errors():
            params = workspace_params()
            for data in (params.ingest.data, params.ingest_faces.data, params.unlabelled.data):
                if folder := optional(data):
                    refuse_unignored(folder)
            if trains and should_launch(params.compute):
                launch(params.compute, f"stages.{name}", sys.argv[1:])
                return
            stage(params, **arguments)
            if trains:
                remove_later_scores(name)

    # Typer sees the stage's own arguments, without `params`.
    signature = inspect.signature(stage)
    _, *own_arguments = signature.parameters.values()
    command.__signature__ = signature.replace(parameters=own_arguments)  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    app()
