"""Predicting with a trained run."""

from pathlib import Path

import numpy as np
import polars as pl

from vitdd.evaluation.calibration import fit_temperature
from vitdd.evaluation.metrics import scores, softmax
from vitdd.evaluation.predictions import KEYS, Predictions
from vitdd.files import atomic
from vitdd.models.weights import load_model
from vitdd.paths import FEATURES, WEIGHTS
from vitdd.runs.inputs import Dataset, examples
from vitdd.training.hardware import Hardware
from vitdd.training.infer import infer


def predict_run(folder: Path, dataset: Dataset, hardware: Hardware) -> Predictions:
    """Write the run's predictions, and the features that neighbour smoothing needs."""
    model, info = load_model(folder / WEIGHTS)
    val, test = dataset.examples("val"), dataset.examples("test")
    frames, faces = dataset.unlabelled()
    unlabelled = examples(frames, faces, np.arange(len(frames.table)), label=None)
    outputs = infer(model, val + test + unlabelled, hardware, "predict")
    logits = outputs["logits"]
    temperature = fit_temperature(logits[: len(val)], val.labels)

    labelled = dataset.table[np.concatenate([dataset.rows("val"), dataset.rows("test")])].select(KEYS)
    rows = pl.concat([labelled, frames.table.select("path", split=pl.lit("unlabelled"))], how="diagonal")
    info |= {
        "classes": dataset.classes,
        "backbone": model.spec.backbone,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "temperature": temperature,
        "nll_uncalibrated": scores(softmax(logits[len(val) :][: len(test)]), test.labels)["nll"],
    }
    predictions = Predictions(rows, softmax(logits / temperature), info)
    with atomic(folder / FEATURES) as partial, partial.open("wb") as file:
        np.save(file, outputs["features"].astype(np.float16))
    predictions.write(folder)
    return predictions
