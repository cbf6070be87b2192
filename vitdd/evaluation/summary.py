"""The files that `dvc metrics` and `dvc plots` show."""

from pathlib import Path

import polars as pl

from vitdd.csv_files import write_csv
from vitdd.evaluation.metrics import rounded
from vitdd.evaluation.predictions import Predictions
from vitdd.evaluation.published import data_name
from vitdd.files import write_json


def write_summary(predictions: Predictions, out: Path) -> None:
    test, info = predictions.where("split", "test"), predictions.info
    data = info["data"]
    name = data_name(data)
    val = predictions.where("split", "val").scores()
    extra = {key: info[key] for key in ("nll_uncalibrated", "temperature")}
    scores = rounded(test.scores() | extra | {f"val_{key}": val[key] for key in ("balanced_accuracy", "nll") if val})
    write_json(out / "metrics.json", scores | {"data": f"{name}, by {data['split_by']}, {len(test.rows)} test frames"})
    print(f"Test scores ({name}):", ", ".join(f"{key} {scores[key]}" for key in test.scores()))

    curves = [{"val_loss": None, "val_accuracy": None} | row for row in info["history"]]
    plots = {
        "confusion": test.rows.select(actual="activity", predicted=test.predicted),
        "classes": test.by_class(),
        "drivers": test.by_driver(),
        "learning": pl.DataFrame(
            curves, {"epoch": int} | dict.fromkeys(("train_loss", "val_loss", "val_accuracy"), float)
        ),
    }
    for plot, table in plots.items():
        write_csv(out / "plots" / f"{plot}.csv", table.with_columns(pl.col(pl.Float64).round(4), data=pl.lit(name)))
