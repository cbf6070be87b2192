"""Ensembles over the saved predictions of runs."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.files import write_json
from vitdd.base.labels import ACTIVITIES
from vitdd.evaluation.combine import combine
from vitdd.evaluation.neighbours import smooth
from vitdd.evaluation.predictions import Predictions, Run
from vitdd.evaluation.stacking import stack
from vitdd.output import kaggle
from vitdd.output.rows import write_rows
from vitdd.results.config import Ensemble
from vitdd.store.guard import refuse_leak
from vitdd.store.listing import UNLABELLED
from vitdd.store.pixels import Store
from vitdd.store.record import read_record


def build_ensemble(config: Ensemble, runs: Path, frames: Store, out: Path) -> None:
    """Write the ensemble's predictions, its members' names and, for State Farm, a submission."""
    members = {name: Predictions.read(runs / name) for name in config.runs}
    first = members[config.runs[0]]
    _check_members(members, runs, frames, out.name)
    opinions = np.stack([members[name].probabilities for name in config.runs])
    if config.method != "stacking":
        probabilities = combine(opinions, config.method, np)
    elif len((val := first.where("split", "val")).rows):
        probabilities = stack(opinions, (first.rows["split"] == "val").to_numpy(), val.labels)
    else:
        raise UserError(f"The ensemble {out.name} is fitted on validation rows. Set some aside, or change its method.")
    if config.neighbours:
        features = np.load(runs / config.runs[0] / paths.FEATURES, mmap_mode="r")
        for split in first.rows["split"].unique():
            chosen = (first.rows["split"] == split).to_numpy()
            their_features = features[first.rows["row"].filter(chosen).to_numpy()]
            probabilities[chosen] = smooth(probabilities[chosen], their_features, config.neighbours)

    # What weakens one member's claim weakens the ensemble's.
    data = replace(
        first.run.data,
        unlabelled_frames=max(member.run.data.unlabelled_frames for member in members.values()),
        unchecked_start=any(member.run.data.unchecked_start for member in members.values()),
    )
    run = Run(
        data=data,
        backbone=f"{config.method} of {', '.join(config.runs)}",
        parameters=sum(member.run.parameters for member in members.values()),
        neighbours=config.neighbours,
    )
    ensemble = Predictions(first.rows, probabilities, first.classes, run)
    ensemble.write(out)
    write_json(out / paths.MEMBERS, {"runs": config.runs, "method": config.method})
    _write_submission(ensemble.where("split", UNLABELLED), out / "submission.csv")


def _check_members(members: dict[str, Predictions], runs: Path, frames: Store, ensemble: str) -> None:
    (first_name, first), *_ = members.items()
    frames_and_splits = first.rows.select("key", "split")
    labelled = frames_and_splits.filter(first.rows["split"] != UNLABELLED)
    held_out = frames.lookup(labelled["key"]).with_columns(labelled["split"])
    for name, member in members.items():
        if not member.rows.select("key", "split").equals(frames_and_splits) or member.classes != first.classes:
            raise UserError(f"The runs {first_name} and {name} have different splits. Leave one out of {ensemble}.")
        seen = read_record(runs / name / paths.WEIGHTS).seen
        refuse_leak(seen, held_out, first.run.data, f"The run {name} was", f"Leave it out of {ensemble}.")


def _write_submission(unlabelled: Predictions, path: Path) -> None:
    names = unlabelled.rows["path"].to_list()
    if names and tuple(unlabelled.classes) == ACTIVITIES:
        try:
            kaggle.check(unlabelled.classes, names)
        except UserError as error:
            print(f"No submission for {path.parent.name}: {error}")
            return
        write_rows(path, kaggle.COLUMNS, map(kaggle.row, names, unlabelled.probabilities.tolist(), strict=True))
