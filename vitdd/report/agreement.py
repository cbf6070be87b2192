"""Scoring the teacher against a table of emotions."""

import polars as pl


def agreement(labels: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """For each `listed` emotion, then for `all`: its frames, the share that the teacher gave it, and its usual error.

    The teacher is judged by its own word, which an override does not change.
    """
    teacher = pl.col("teacher_emotion" if "teacher_emotion" in labels.columns else "emotion")
    both = listed.select("key", listed="emotion").join(labels.select("key", teacher=teacher), "key")
    agrees = pl.col("listed").eq_missing(pl.col("teacher"))
    scores = {
        "frames": pl.len(),
        "teacher agrees": agrees.mean(),
        "else mostly": pl.col("teacher").filter(~agrees).mode().sort().first(),
    }
    each = both.group_by("listed").agg(**scores).sort("frames", "listed", descending=[True, False])
    return pl.concat([each, both.select(listed=pl.lit("all"), **scores)])
