"""What every stage does first: check all of params.yaml, and report failures in one line.

It cannot change what a stage writes, so dvc.yaml does not list it.
"""

import functools
import gc
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from vitdd.errors import plain_errors
from vitdd.git import refuse_unignored
from vitdd.launch import launch, should_launch
from vitdd.params import Params, load_params
from vitdd.paths import PARAMS, optional

__all__ = ["Params", "run"]

# Read when timm and torch load, which each stage does after importing this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "FATAL")  # Else each attempt to reach another machine prints a C++ stack.
# Searching torch's objects for garbage, as it loads and again at exit, takes over a second a stage.
gc.disable()


def run(stage: Callable[..., None], trains: bool = False) -> None:
    """Run `stage(params, ...)` as a command. One that `trains` is started on every process that `compute` asks for."""
    gc.freeze()
    gc.enable()

    @functools.wraps(stage)
    def command(**arguments: Any) -> None:
        with plain_errors():
            params = load_params(PARAMS)
            for data in (params.ingest.data, params.ingest_faces.data, params.unlabelled.data):
                if folder := optional(data):
                    refuse_unignored(folder)
            if trains and should_launch(params.compute):
                launch(params.compute, f"stages.{Path(sys.argv[0]).stem}", sys.argv[1:])
            else:
                stage(params, **arguments)

    signature = inspect.signature(stage)
    command.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    app()
