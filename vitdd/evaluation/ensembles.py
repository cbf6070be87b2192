"""Ensembles over the saved predictions of runs."""

from pathlib import Path

import numpy as np

from vitdd import kaggle, paths
from vitdd.errors import UserError
from vitdd.evaluation.combine import combine
from vitdd.evaluation.config import Ensemble
from vitdd.evaluation.neighbours import smooth
from vitdd.evaluation.predictions import Predictions
from vitdd.files import write_json
from vitdd.labels import ACTIVITIES
from vitdd.runtime.table_files import write_rows


def build_ensemble(config: Ensemble, runs: Path, out: Path) -> None:
    members = [Predictions.read(runs / name) for name in config.runs]
    first = members[0]
    for name, member in zip(config.runs, members, strict=True):
        if not member.rows.equals(first.rows) or member.classes != first.classes:
            raise UserError(f"The runs {config.runs[0]} and {name} have different splits. Leave one out of {out.name}.")
    probabilities = combine(np.stack([member.probabilities for member in members]), config.method, np)
    if config.neighbours:
        features = np.load(runs / config.runs[0] / paths.FEATURES, mmap_mode="r")
        for split in first.rows["split"].unique():
            rows = (first.rows["split"] == split).to_numpy()
            probabilities[rows] = smooth(probabilities[rows], features[rows], config.neighbours)

    info = {
        "classes": first.classes,
        "data": first.info["data"],
        "backbone": f"{config.method} of {', '.join(config.runs)}",
        "parameters": sum(member.info["parameters"] for member in members),
        "neighbours": config.neighbours,
    }
    ensemble = Predictions(first.rows, probabilities, info)
    ensemble.write(out)
    write_json(out / paths.MEMBERS, {"runs": config.runs, "method": config.method})
    _write_submission(ensemble.where("split", "unlabelled"), out / "submission.csv")


def _write_submission(unlabelled: Predictions, path: Path) -> None:
    names = unlabelled.rows["path"].to_list()
    if names and tuple(unlabelled.classes) == ACTIVITIES:
        try:
            kaggle.check(unlabelled.classes, names)
        except UserError as error:
            print(f"No submission for {path.parent.name}: {error}")
            return
        write_rows(path, kaggle.COLUMNS, map(kaggle.row, names, unlabelled.probabilities.tolist()))
