"""What `vitdd compare` compares, and how it says the result in words."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.text import some
from vitdd.evaluation.paired import Difference
from vitdd.evaluation.predictions import Predictions
from vitdd.report.revisions import is_revision, manifest_at, run_names_at

TITLES = {"balanced_accuracy": "balanced accuracy", "accuracy": "accuracy", "nll": "NLL"}


@dataclass(frozen=True)
class Side:
    """One of the two things compared."""

    name: str
    runs: list[str]  # all that went into it
    seeds: list[Predictions]  # for each seed, its folds joined


def load_side(name: str, split: str) -> Side:
    """`name` is a run, a revision (for its student), REVISION:RUN, or several of them with commas between."""
    runs, seeds = [], []
    for part in name.split(","):
        revision, run, known = _resolve(part)
        for group in _groups(run, known, split):
            folds = [_read(known[member], revision).where("split", split) for member in group]
            seeds.append(_joined(folds))
            runs += [f"{revision}:{member}" if revision else member for member in group]
    return Side(name, runs, sorted(seeds, key=lambda scored: scored.run.settings.get("seed", 0)))


def have_same_seeds(a: Side, b: Side) -> bool:
    """Whether each run has a partner that was trained under its seed. An ensemble has no seed."""
    ours, theirs = ([scored.run.settings.get("seed") for scored in side.seeds] for side in (a, b))
    return ours == theirs and None not in ours and len(set(ours)) == len(ours)


def _resolve(name: str) -> tuple[str | None, str, dict[str, Path]]:
    """The revision, the run's name, and the folders of that revision's runs."""
    here = run_names_at(None)
    if any(re.fullmatch(rf"{re.escape(name)}(-(seed|fold)\d+)?", run) for run in here):
        return None, name, here
    if name == "workspace":
        return None, "student", here
    revision, _, run = name.partition(":")
    if not is_revision(revision):
        raise UserError(
            f"{revision!r} is no run, experiment or commit. The runs are {some(sorted(here), 20) or 'not built yet'}; "
            "`dvc exp list` shows the experiments."
        )
    return revision, run or "student", run_names_at(revision)


def _groups(run: str, known: dict[str, Path], split: str) -> list[list[str]]:
    """For each seed, its runs: the folds if there are any to judge this split by, else the run and its seeds."""
    folds = sorted(name for name in known if re.fullmatch(rf"{re.escape(run)}-fold\d+", name))
    seeds = sorted(name for name in known if re.fullmatch(rf"{re.escape(run)}(-seed\d+)?", name))
    if folds and (split == "val" or not seeds):
        return [folds]
    if not seeds:
        raise UserError(f"There is no scored run {run!r}. Choose among {some(sorted(known), 20)}, or run `dvc repro`.")
    return [[name] for name in seeds]


def _read(folder: Path, revision: str | None) -> Predictions:
    return Predictions.from_manifest(*manifest_at(folder / paths.PREDICTIONS, revision))


def _joined(folds: list[Predictions]) -> Predictions:
    rows = pl.concat([fold.rows for fold in folds])
    if rows["key"].is_duplicated().any():
        raise UserError("These folds share their frames of this split. Compare them with the other --split.")
    order = rows["key"].arg_sort().to_numpy()
    probabilities = np.concatenate([fold.probabilities for fold in folds])
    return replace(folds[0], rows=rows[order], probabilities=probabilities[order])


def check_pair(a: Side, b: Side, split: str) -> None:
    """Refuse what cannot be paired by driver."""
    first = a.seeds[0]
    for other in (*a.seeds, *b.seeds):
        same_frames = other.rows.select("key", "driver", "activity").equals(
            first.rows.select("key", "driver", "activity")
        )
        if not same_frames or other.classes != first.classes:
            raise UserError(
                f"{a.name} and {b.name} were not scored on the same {split} frames, so they cannot be paired. "
                "Give both the same data and split."
            )
    if first.rows["driver"].drop_nulls().n_unique() < 2:
        raise UserError(
            f"Pairing needs two named drivers in the {split} split. Name the drivers, or use `vitdd study folds`."
        )


def verdict(a: Side, b: Side, score: str, result: Difference) -> str:
    """One sentence on one score."""
    title = TITLES[score]
    if result.p >= 0.05:
        return f"A difference in {title} is not established: it may be from {result.low:+.3f} to {result.high:+.3f}."
    b_is_better = (result.difference < 0) == (score == "nll")
    better, worse = (b, a) if b_is_better else (a, b)
    return (
        f"It is established that {better.name} has better {title} than {worse.name}, by {abs(result.difference):.3f}."
    )
