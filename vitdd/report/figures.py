"""Charts, drawn for print and for the page alike."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vitdd.evaluation import metrics
from vitdd.evaluation.predictions import Predictions
from vitdd.output.overwrite import PICTURE_MARK
from vitdd.output.pictures import picture_file

BLUE, ORANGE = "#2b6cb0", "#dd6b20"
# Beyond this many classes, a confusion matrix has no room for text.
LABELLED = 25
MARKS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": PICTURE_MARK}},
    "jpeg": {"pil_kwargs": {"comment": PICTURE_MARK}},
    "svg": {"metadata": {"Creator": PICTURE_MARK, "Date": None}},
    "pdf": {"metadata": {"Creator": PICTURE_MARK, "CreationDate": None}},
}

matplotlib.rcParams.update(
    {
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "text.parse_math": False,  # A class name is text, whatever it holds.
        "svg.fonttype": "none",
        "svg.hashsalt": "vitdd",
    }
)


def save_figure(figure: Figure, path: Path) -> None:
    """In the format that the name asks for, marked as ours, and without a date, so that reruns give the same file."""
    with picture_file(path, ("png", "jpeg", "svg", "pdf")) as (file, kind), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # In SVG, the viewer's fonts draw the text.
        figure.savefig(file, format=kind, dpi=150, **MARKS[kind])


def _axes(title: str, height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5, height), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, fontsize=10, loc="left")
    return figure, axes


def learning_curves(history: list[dict[str, Any]], label: str) -> Figure:
    """`label` names the data, here and below."""
    figure, axes = _axes(f"Student's loss ({label})")
    for key, name, colour in (("train_loss", "training, augmented", BLUE), ("val_loss", "validation", ORANGE)):
        rows = [row for row in history if key in row]
        axes.plot(
            [row["epoch"] for row in rows], [row[key] for row in rows], "o-", color=colour, label=name, markersize=3
        )
    axes.set(xlabel="epoch", ylabel="loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def confusion_matrix(test: Predictions, label: str, title: str = "Test frames") -> Figure:
    """Counts, shaded by their share of the true class."""
    counts = metrics.confusion(test.probabilities, test.labels)
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    figure, axes = _axes(f"{title} ({label})", 4.8)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="predicted", ylabel="true")
    if len(counts) <= LABELLED:
        names, size = [name[:22] for name in test.classes], min(9, 100 / len(counts))
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", fontsize=size)
        axes.set_yticks(range(len(names)), names, fontsize=size)
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=size)
    return figure


def reliability_diagram(test: Predictions, label: str) -> Figure:
    """Accuracy against confidence."""
    counts, confidence, accuracy = metrics.reliability(test.probabilities, test.labels)
    figure, axes = _axes(f"Reliability ({label})")
    axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1, label="calibrated")
    axes.scatter(
        confidence,
        accuracy,
        12 + 250 * counts / counts.sum(),
        BLUE,
        clip_on=False,
        label="test frames; area shows how many",
    )
    axes.set(xlabel="confidence", ylabel="accuracy", xlim=(0, 1.03), ylim=(0, 1.05))
    axes.legend(loc="lower right", markerscale=0.5, fontsize=9)
    return figure


def alert_curves(curves: dict[str, dict[str, dict[str, Any]]], label: str) -> Figure:
    """`curves` has the scores of alerts, by model and sensitivity."""
    figure, axes = _axes(f"Alerts at each sensitivity ({label})")
    for (name, curve), colour in zip(curves.items(), (BLUE, ORANGE), strict=False):
        points = {
            level: (scores["false_alerts_per_hour"], scores["caught"] / max(1, scores["distractions"]))
            for level, scores in curve.items()
        }
        axes.plot(*zip(*points.values(), strict=True), "o-", color=colour, markersize=4, label=name, clip_on=False)
        axes.plot(*points["normal"], "o", color=colour, markersize=12, fillstyle="none", clip_on=False)
    axes.set(xlabel="false alerts an hour", ylabel="share of distractions caught", xlim=(0, None))
    axes.legend(title="Circled: normal", loc="lower right")
    return figure
