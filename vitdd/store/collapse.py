"""Noticing pseudo-labels that cannot be right for people at the wheel."""

import polars as pl

from vitdd.base.labels import EMOTIONS

USUAL = ("neutral", "happy")
# No other emotion fills this share of a drive.
RARE_LIMIT = 0.3
# Seven emotions at random would give 0.14, and a teacher that sees what it knows gives over 0.7.
LOW_CONFIDENCE = 0.4
# This share under one label is a teacher that sees nothing, unless the faces are few.
ALL_ALIKE = 0.99
ENOUGH_FACES = 200


def collapse_warnings(labels: pl.DataFrame) -> list[str]:
    """A sentence for each sign of collapse in the pseudo-labels' manifest, with its likely cause."""
    faces = labels.filter(pl.col("face_score").is_not_null(), pl.col("emotion").is_in(EMOTIONS))
    if not len(faces):
        return []
    warnings = []
    rare = faces.filter(~pl.col("emotion").is_in(USUAL))["emotion"].value_counts().sort("count", "emotion")
    if len(rare) and (share := rare["count"][-1] / len(faces)) > RARE_LIMIT:
        cause = _cause(faces) or "a pseudo_labels.prior that expects it too often; lower its share"
        warnings.append(
            f"{share:.0%} of the faces are labelled {rare['emotion'][-1]}, which is implausible for drivers. "
            f"The likely cause is {cause}."
        )
    confidence = faces.select(pl.median("emotion_confidence")).item()
    if confidence < LOW_CONFIDENCE:
        cause = _cause(faces) or "too little training; see reports/teacher.json, and raise teacher.epochs"
        warnings.append(
            f"The teacher's confidence is low throughout (median {confidence:.2f}). The likely cause is {cause}."
        )
    commonest, count = faces["emotion"].value_counts().sort("count", "emotion").row(-1)
    if len(faces) >= ENOUGH_FACES and count >= ALL_ALIKE * len(faces) and not warnings:
        warnings.append(
            f"Nearly every face is labelled {commonest}, so the labels teach nothing. The likely cause is a teacher "
            "that has learned too little to overcome pseudo_labels.prior; see reports/teacher.json."
        )
    return warnings


def _cause(faces: pl.DataFrame) -> str | None:
    """What the manifest itself shows to be wrong with the faces, if anything."""
    side = faces.select(pl.max_horizontal(pl.col("face_x1") - pl.col("face_x0"), pl.col("face_y1") - pl.col("face_y0")))
    size = side.select(pl.all().median()).item()
    if size < 32:
        return f"that the faces are only {size:.0f} pixels across; use larger frames"
    if "face_yaw" not in faces.columns or faces["face_yaw"].is_null().all():
        return "that the faces are not aligned, or the teacher is weak; use a detector with landmarks, and `dvc repro`"
    return None
