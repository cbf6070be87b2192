"""The pseudo-labels' manifest: overriding its labels, and reading them for training."""

from pathlib import Path

import numpy as np
import polars as pl

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTION_LABELS, EMOTIONS
from vitdd.store.manifests import by_key, read_manifest

CHANCES = [f"p_{name}" for name in EMOTION_LABELS]


def overridden(labels: pl.DataFrame, overrides: pl.DataFrame) -> pl.DataFrame:
    """The labels, with the `emotion` of each `key` in `overrides` as certain. `teacher_emotion` stays."""
    table = labels.join(overrides.select("key", listed="emotion"), "key", "left", maintain_order="left")
    changes = {
        "emotion": pl.col("listed"),
        "emotion_confidence": pl.lit(1, pl.Float32),
        "emotion_source": pl.lit("override"),
        **{f"p_{name}": (pl.col("listed") == name).cast(pl.Float32) for name in EMOTION_LABELS},
    }
    is_listed = pl.col("listed").is_not_null()
    columns = (pl.when(is_listed).then(value).otherwise(name).alias(name) for name, value in changes.items())
    return table.with_columns(columns).drop("listed")


def emotion_chances(path: Path, frames: pl.DataFrame) -> np.ndarray | None:
    """(frames, 8) probabilities, or None if no face has an emotion. A frame without a label gets zeros.

    `emotion` is the label. Where it is not the likeliest in `p_*`, a person has changed it, and it is certain.
    """
    table, _ = read_manifest(path, editable=True)
    if absent := {"key", "emotion", "activity", "driver", *CHANCES} - set(table.columns):
        raise UserError(f"{path} has lost its column {min(absent)}. Rebuild it with `dvc repro`.")
    table = by_key(table, frames["key"], path).with_columns(pl.col("emotion").cast(pl.String))
    _refuse_other_edits(path, table, frames)
    if not table["emotion"].is_in(EMOTIONS).any():
        return None

    chances = table.select(CHANCES).fill_null(0).to_numpy().astype(np.float32)
    labels = table.select((pl.col("emotion").eq_missing(name)).alias(name) for name in EMOTION_LABELS).to_numpy()
    likeliest = chances.max(1)
    unchanged = (likeliest > 0) & ((chances * labels).sum(1) == likeliest)
    return np.where(unchanged[:, None], chances, labels).astype(np.float32)


def _refuse_other_edits(path: Path, table: pl.DataFrame, frames: pl.DataFrame) -> None:
    unknown = table.filter(~pl.col("emotion").is_in(EMOTION_LABELS))
    if len(unknown):
        key, emotion = unknown.select("key", "emotion").row(0)
        raise UserError(f"{path} gives {key} the emotion {emotion!r}. Use one of {', '.join(EMOTION_LABELS)}.")
    for column in ("activity", "driver"):
        changed = table["key"].filter(table[column].cast(pl.String).ne_missing(frames[column]))
        if len(changed):
            raise UserError(
                f"{path} gives {changed[0]} another {column} than the data set does. "
                "Change it in the data set, then run `dvc repro`."
            )
