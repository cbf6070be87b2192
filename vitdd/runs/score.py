"""Predicting with a trained run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from vitdd.base.files import atomic
from vitdd.base.paths import FEATURES, WEIGHTS
from vitdd.evaluation.calibration import fit_temperature
from vitdd.evaluation.metrics import scores, softmax
from vitdd.evaluation.predictions import COLUMNS, Predictions, Run
from vitdd.models.weights import load_model
from vitdd.runs.common.dataset import Dataset
from vitdd.store.guard import refuse_leak
from vitdd.store.listing import UNLABELLED
from vitdd.store.record import read_record
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer


def predict_run(folder: Path, dataset: Dataset, hardware: Hardware) -> Predictions:
    """Write the run's predictions, and the features that neighbour smoothing needs."""
    record, split = read_record(folder / WEIGHTS), dataset.split
    # The split may have changed since the model was trained.
    data = replace(
        split.provenance(), unlabelled_frames=record.data.unlabelled_frames, unchecked_start=record.data.unchecked_start
    )
    refuse_leak(record.seen, split.table, data, f"{folder / WEIGHTS} was", "Train it again with `dvc repro`.")

    model, _ = load_model(folder / WEIGHTS)
    val, test, unlabelled = dataset.examples("val"), dataset.examples("test"), dataset.unlabelled()
    outputs = infer(model, val + test + dataset.unlabelled_examples(unlabelled["key"]), hardware, "predict")
    val_logits, test_logits, _ = np.split(outputs["logits"], [len(val), len(val) + len(test)])
    temperature = fit_temperature(val_logits, val.labels)

    unlabelled = unlabelled.select("key", "path", "driver", split=pl.lit(UNLABELLED))
    rows = pl.concat([split.part("val"), split.part("test"), unlabelled], how="diagonal")
    rows = rows.drop("row").with_row_index("row").select(COLUMNS)
    run = Run(
        data=data,
        backbone=model.spec.backbone,
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        temperature=temperature,
        nll_uncalibrated=scores(softmax(test_logits), test.labels)["nll"],
        settings=record.settings,
        hardware=record.hardware,
        history=record.history,
    )
    predictions = Predictions(rows, softmax(outputs["logits"] / temperature), dataset.classes, run)
    with atomic(folder / FEATURES) as partial, partial.open("wb") as file:
        np.save(file, outputs["features"].astype(np.float16))
    predictions.write(folder)
    return predictions
