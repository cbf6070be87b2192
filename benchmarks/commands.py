"""Start-up and response times from the shell. Run it in a workspace that is up to date."""

import tempfile
from pathlib import Path

import polars as pl
import typer

from benchmarks.timing import seconds
from vitdd import paths
from vitdd.cli import app
from vitdd.manifests import read_manifest, write_manifest


def main() -> None:
    python = seconds("python", "-c", "pass")

    def show(name: str, taken: float) -> None:
        print(f"{name}: {taken:.2f} s ({taken / python:.0f}x Python's start-up)", flush=True)

    show("vitdd --help", seconds("vitdd", "--help"))
    names = [command.callback.__name__ for command in app.registered_commands if command.callback]
    show("the slowest vitdd COMMAND --help", max(seconds("vitdd", name, "--help", repeats=1) for name in names))
    show("dvc repro, with nothing to do", seconds("dvc", "repro", repeats=3))
    table, info = read_manifest(paths.PSEUDO_LABELS)
    for rows in (25_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            many = table.sample(rows, with_replacement=True, seed=0)
            many = many.with_columns(path=pl.format("{}/{}", pl.int_range(pl.len()), "path"))
            write_manifest(folder / paths.PSEUDO_LABELS, many, info)
            show(f"vitdd inspect, {rows:,} rows", seconds("vitdd", "inspect", folder=Path(folder), repeats=3))


if __name__ == "__main__":
    typer.run(main)
