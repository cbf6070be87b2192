"""Filtering, summarising and comparing pseudo-labels."""

from collections.abc import Mapping, Sequence

import polars as pl

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTION_LABELS, driver_id

HAS_FACE = pl.col("face_score").is_not_null()
# A missing face is certain, and would flatter the teacher.
CONFIDENCE = pl.col("emotion_confidence").filter(HAS_FACE)


def condition(
    table: pl.DataFrame, values: Mapping[str, Sequence[str]], low: float | None, high: float | None, face: bool | None
) -> pl.Expr:
    """`values` maps a column to the names wanted in it; a name that cannot occur is a typing mistake."""
    tests = [pl.lit(True)]
    for column, wanted in values.items():
        if wanted:
            known = list(EMOTION_LABELS) if column == "emotion" else sorted(table[column].drop_nulls().unique())
            names = list(map(driver_id, wanted))
            if unknown := [name for name in names if name not in known]:
                raise UserError(
                    f"No {column} is called {unknown[0]!r}. Choose from: {', '.join(known[:40]) or 'none'}."
                )
            tests.append(pl.col(column).is_in(names))
    if low is not None or high is not None:
        tests.append(HAS_FACE & pl.col("emotion_confidence").is_between(low or 0, 1 if high is None else high))
    if face is not None:
        tests.append(HAS_FACE if face else ~HAS_FACE)
    return pl.all_horizontal(tests)


def emotion_shares(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """For each value of `column`: its frames, the share of each emotion, and the mean confidence."""
    shares = {name: pl.col("emotion").eq_missing(name).mean() for name in EMOTION_LABELS}
    return table.group_by(column).agg(frames=pl.len(), **shares, confidence=CONFIDENCE.mean()).sort(column)


def confidence_by_emotion(table: pl.DataFrame) -> pl.DataFrame:
    """The commonest emotion first."""
    quantiles = {name: CONFIDENCE.quantile(q) for name, q in (("10%", 0.1), ("median", 0.5), ("90%", 0.9))}
    faces = table.filter(HAS_FACE).drop_nulls("emotion")
    return faces.group_by("emotion").agg(faces=pl.len(), **quantiles).sort("faces", "emotion", descending=True)


def changes(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """The frames in both, with `emotion_before` and `emotion_confidence_before` added."""
    old = before.select("key", pl.col("emotion", "emotion_confidence").name.suffix("_before"))
    return after.join(old, "key", maintain_order="left")
