"""The files that `dvc metrics` and `dvc plots` show."""

from pathlib import Path

import polars as pl

from vitdd.base.files import write_json
from vitdd.evaluation.metrics import rounded
from vitdd.evaluation.predictions import Predictions
from vitdd.output.spreadsheets import write_csv

CURVES = {"epoch": int, "train_loss": float, "val_loss": float, "val_accuracy": float}


def write_summary(predictions: Predictions, out: Path) -> None:
    """`metrics.json` and `plots/`. Each names its data, since git keeps them apart from the model."""
    test, run = predictions.where("split", "test"), predictions.run
    assert run.nll_uncalibrated is not None
    scores = test.scores() | {"nll_uncalibrated": run.nll_uncalibrated, "temperature": run.temperature}
    if val := predictions.where("split", "val").scores():
        scores |= {"val_balanced_accuracy": val["balanced_accuracy"], "val_nll": val["nll"]}
    scores = rounded(scores)
    data = f"{run.data.name}, {run.data.protocol}, {len(test.rows)} test frames"
    if absent := run.data.absent_classes.get("test"):
        data += f" of {len(test.classes) - len(absent)} of the {len(test.classes)} classes"
    write_json(out / "metrics.json", scores | {"data": data})
    print(f"Test scores ({data}):", ", ".join(f"{key} {scores[key]}" for key in test.scores()))

    plots = {
        "confusion": test.rows.select(actual="activity", predicted=test.predicted),
        "classes": test.by_class(),
        "drivers": test.by_driver(),
        "learning": pl.DataFrame([dict.fromkeys(CURVES) | row for row in run.history], CURVES),
    }
    for plot, table in plots.items():
        table = table.with_columns(pl.col(pl.Float64).round(4), data=pl.lit(run.data.name))
        write_csv(out / "plots" / f"{plot}.csv", table)
