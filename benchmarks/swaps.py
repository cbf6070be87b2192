"""How many labels, swapped at random, `vitdd inspect --suspects` puts at the top of its list."""

import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import typer

from vitdd.base import paths
from vitdd.store.pixels import MANIFEST
from vitdd.workspace.settings import update_params

SWAPPED, TOP = 0.05, 0.1


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def swap(seed: int) -> pl.DataFrame:
    """Some training frames, each with any activity but its own."""
    train = pl.read_parquet(paths.FRAMES / MANIFEST).join(pl.read_parquet(paths.SPLIT).filter(split="train"), "key")
    classes, rng = set(train["activity"]), np.random.default_rng(seed)
    chosen = train.sort("key").sample(fraction=SWAPPED, seed=seed)
    others = [str(rng.choice(sorted(classes - {activity}))) for activity in chosen["activity"]]
    return chosen.select("path", activity=pl.Series(others))


def main(data: Path, workspace: Path, seed: int = 0) -> None:
    """DATA is a data set of images, and WORKSPACE a new folder. The `cpu` recipe trains there, without faces."""
    data = data.absolute()
    run("vitdd", "init", workspace)
    with chdir(workspace):
        run("vitdd", "use", "--data", data, "--recipe", "cpu")
        run("vitdd", "study", "labels")
        # The student holds no training frame out, so it need not train for long.
        update_params({"unlabelled.data": paths.NONE, "student.epochs": 1})
        run("dvc", "repro", "split")
        (swaps := swap(seed)).write_csv("swaps.csv")
        run("vitdd", "use", "--activity-labels", "swaps.csv")
        run("dvc", "repro", "evaluate", "variants")
        run("vitdd", "inspect", "--suspects", "--out", "doubts.parquet")
        doubts = pl.read_parquet("doubts.parquet")
    for name, listed in (("training frames", doubts.filter(split="train")), ("frames", doubts)):
        found = listed.head(round(TOP * len(listed))).join(swaps, "path")
        print(f"{len(found)} of {len(swaps)} swaps are in the top {TOP:.0%} of {len(listed)} {name}")


if __name__ == "__main__":
    typer.run(main)
