"""Gathering the pipeline's results into one page. Every list is capped, so its size does not grow with the data."""

import json
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure
from PIL import Image

from vitdd import paths
from vitdd.data.store import Store, open_store
from vitdd.evaluation.comparison import display_tables
from vitdd.evaluation.predictions import Predictions
from vitdd.evaluation.published import data_name
from vitdd.inspection.queries import emotion_shares
from vitdd.manifests import read_manifest
from vitdd.models.vitdd import ViTDD
from vitdd.models.weights import load_model
from vitdd.report import figures
from vitdd.report.attention import attention_maps
from vitdd.report.attention_figure import attention_figure, overlay
from vitdd.report.pages import data_uri, embed, write_page

GALLERY, MISTAKES, ROLLOUTS, TABLE_ROWS = 600, 18, 12, 60


def build_report(out: Path) -> None:
    frames, faces = open_store(paths.FRAMES), open_store(paths.FACES)
    run = Predictions.read(paths.STUDENT)
    test, data = run.where("split", "test"), run.info["data"]
    label = f"{data_name(data)}, by {data['split_by']}"
    labels, _ = read_manifest(paths.PSEUDO_LABELS)
    comparison, _ = read_manifest(paths.REPORTS / "comparison.parquet")
    judged = test.rows.with_columns(predicted=test.predicted, confidence=test.probabilities.max(1))
    judged = judged.join(frames.table.select("path").with_row_index("row"), "path").sort(
        "confidence", "path", descending=True
    )
    wrong = pl.col("activity") != pl.col("predicted")

    with_face = judged.filter(faces.table["face_score"].is_not_null()[judged["row"]])
    examples = pl.concat([with_face, judged]).unique("activity", keep="first", maintain_order=True)
    rollouts, layers = _attention(examples, frames, faces, label)
    charts = {
        "learning.svg": figures.learning_curves(run.info["history"], label),
        "confusion.svg": figures.confusion_matrix(test, label),
        "reliability.svg": figures.reliability_diagram(test, label),
        "attention.jpg": layers,
    }
    embedded = {}
    for name, chart in charts.items():
        figures.save_figure(chart, file := out / "figures" / name)
        embedded[file.stem] = embed(file.read_bytes(), "svg+xml" if file.suffix == ".svg" else "jpeg")

    write_page(
        out / "index.html",
        "report.html",
        run=run.info,
        data=data,
        name=data_name(data),
        scores=test.scores(),
        intervals=test.intervals(),
        charts=embedded,
        limit=TABLE_ROWS,
        classes=test.by_class(),
        drivers=test.by_driver().sort("balanced_accuracy", "driver"),
        comparison=display_tables(comparison) if len(comparison.filter(pl.col("kind") != "published")) > 2 else None,
        exported=json.loads((paths.REPORTS / "export.json").read_text()),
        speed=json.loads((paths.MODELS / "speed.json").read_text()),
        teacher=json.loads((paths.TEACHER / "summary.json").read_text()),
        faces=faces.info,
        mistakes=_with_pictures(judged.filter(wrong).head(MISTAKES), frames, 256),
        rollouts=rollouts,
        emotions=emotion_shares(labels, "activity"),
        gallery=_with_pictures(_gallery(labels), faces, 96),
        labelled=len(labels),
    )


def _with_pictures(table: pl.DataFrame, store: Store, side: int) -> list[dict[str, Any]]:
    return [row | {"picture": data_uri(Image.fromarray(store.pixels[row["row"]]), side)} for row in table.to_dicts()]


def _gallery(labels: pl.DataFrame) -> pl.DataFrame:
    """A seeded sample that takes from each emotion in turn, so that rare ones show."""
    shuffled = labels.with_row_index("row").sample(fraction=1, shuffle=True, seed=0)
    return shuffled.sort(pl.int_range(pl.len()).over("emotion"), maintain_order=True).head(GALLERY)


def _attention(examples: pl.DataFrame, frames: Store, faces: Store, label: str) -> tuple[list[dict[str, Any]], Figure]:
    """A rollout for each example, and all layers for the first."""
    model, _ = load_model(paths.STUDENT / paths.WEIGHTS)
    assert isinstance(model, ViTDD)
    rollouts, layers = [], None
    for row in examples.head(ROLLOUTS).to_dicts():
        frame, face = frames.pixels[row["row"]], faces.pixels[row["row"]]
        picture, maps = Image.fromarray(frame), attention_maps(model, frame, face)
        rollouts.append(row | {"picture": data_uri(overlay(picture, face, maps, -1), 420)})
        layers = layers or attention_figure(picture, face, maps, f"{row['predicted']} ({label})")
    assert layers
    return rollouts, layers
