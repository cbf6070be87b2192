"""Scoring an exported model on a data set that it was not built from."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from vitdd.data.listing import Listing
from vitdd.errors import UserError
from vitdd.evaluation.metrics import rounded
from vitdd.evaluation.predictions import Predictions
from vitdd.runtime.predictor import Predictor


def score_elsewhere(predictor: Predictor, root: Path, listing: Listing, table: pl.DataFrame) -> dict[str, Any]:
    """Classes are matched by name. Unfamiliar frames are scored too, or the figure would flatter the model."""
    unknown = sorted(set(table["label"]) - set(predictor.classes))
    table = table.filter(pl.col("label").is_in(predictor.classes)).rename({"label": "activity"})
    statuses: Counter[str] = Counter()
    probabilities = np.full((len(table), len(predictor.classes)), np.nan)
    stream = predictor.stream(root / path for path in table["path"])
    for row, prediction in enumerate(tqdm(stream, "predict", len(table), unit="image", mininterval=1, delay=1)):
        statuses[prediction.status] += 1
        probabilities[row] = list(prediction.probabilities.values()) or np.nan
    ran = ~np.isnan(probabilities[:, 0])
    if not ran.any():
        raise UserError(
            f"{root} has no usable image of the model's classes. Name its classes {', '.join(predictor.classes)}."
        )
    scored = Predictions(table.filter(ran), probabilities[ran], {"classes": predictor.classes})
    trained = predictor.info["data"]
    seen = set(table["driver"]) & set(trained["drivers"]["train"]) if trained["layout"] == listing.layout else set()
    return rounded(scored.scores()) | {
        "intervals": scored.intervals(),
        "frames": len(scored.rows),
        "statuses": dict(statuses),
        "accuracy_by_class": dict(scored.by_class().select("activity", "accuracy").iter_rows()),
        "classes_left_out": unknown,
        "drivers_seen_in_training": sorted(seen),
        "layout": listing.layout,
        "synthetic": listing.synthetic,
    }
