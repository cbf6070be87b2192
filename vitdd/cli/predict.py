import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from vitdd.base.errors import UserError
from vitdd.base.text import safe
from vitdd.cli import options
from vitdd.cli.text import RETRAIN, SYNTHETIC

if TYPE_CHECKING:
    from vitdd import Prediction, Predictor


def predict(
    sources: Annotated[list[Path], Argument(metavar="PATH...", help="Images and folders.")],
    model: options.Model = None,
    out: Annotated[Path | None, Option(help="Write .csv, .parquet or .jsonl.", metavar="FILE")] = None,
    format: Annotated[Literal["table", "kaggle"], Option(help="kaggle: a State Farm submission.")] = "table",
    emotion: options.Emotion = False,
    gpu: options.Gpu = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Classify images or folders of them."""
    from vitdd.output.overwrite import protect

    files = _image_files(sources)
    if format == "kaggle" and not (out and out.suffix.lower() == ".csv"):
        raise UserError("--format kaggle writes a CSV file. Add --out submission.csv.")
    if out:
        protect(out, "a Kaggle submission" if format == "kaggle" else "predictions", overwrite, sources)
    predictor, tally = options.open_predictor(model, emotion, gpu), Tally()
    predictions = tally.count(predictor.stream(files))
    if out:
        _write(out, format, predictor, predictions, files)
    else:
        _print(predictor, predictions, files)
    tally.report(predictor.card.data.synthetic)


def _image_files(sources: list[Path]) -> list[str]:
    from vitdd.media.folders import VIDEOS, suffix
    from vitdd.runtime.predictor import expand

    for source in sources:
        if suffix(source.name) in VIDEOS and not source.is_dir():
            raise UserError(f"{source} is a video. Use `vitdd monitor {shlex.quote(str(source))} --out DIR`.")
    files = list(map(str, expand(sources)))
    if not files:
        raise UserError(f"There are no images in {sources[0]}. For a video, use `vitdd monitor`.")
    return files


def _write(out: Path, format: str, predictor: Predictor, predictions: Iterable[Prediction], files: list[str]) -> None:
    from tqdm import tqdm

    from vitdd.output import kaggle
    from vitdd.output.rows import write_rows

    shown = tqdm(predictions, "predict", len(files), unit="image", mininterval=1, delay=1)
    if format == "kaggle":
        kaggle.check(predictor.classes, files)
        write_rows(out, kaggle.COLUMNS, (kaggle.row(p.path or "", p.probabilities.values()) for p in shown))
    else:
        write_rows(out, predictor.columns, map(predictor.row, shown))


def _print(predictor: Predictor, predictions: Iterable[Prediction], files: list[str]) -> None:
    """A line as each image is judged, so the widths are set beforehand."""
    widths = [max(4, *map(len, files)), 10, max(8, *map(len, predictor.classes)), 10, 0]

    def line(*cells: object) -> None:
        print("  ".join(map(str.ljust, map(safe, cells), widths, strict=False)).rstrip())

    line("path", "status", "activity", "confidence", "emotion" if predictor.emotion else None)
    for p in predictions:
        line(p.path, p.status, p.activity, p.confidence, p.emotion)


class Tally:
    """Counts the statuses of predictions as they pass, for a summary at the end."""

    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.unreadable = ""

    def count(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        """Pass the predictions on, and fail at the end if none could be read."""
        for prediction in predictions:
            self.statuses[prediction.status] += 1
            if prediction.status == "unreadable" and not self.unreadable:
                self.unreadable = safe(f"{prediction.path}: {prediction.reason}")
            yield prediction
        # Raised from within the stream, so that an earlier output file is not replaced.
        if self.statuses["unreadable"] == self.statuses.total():
            raise UserError(f"No image could be read ({self.unreadable}). Check the paths and the files.")

    def report(self, synthetic: bool) -> None:
        """On standard error, so that the table stays clean."""
        total = self.statuses.total()
        notes = {
            "unreadable": f"such as {self.unreadable}",
            "blocked": "dark, covered or dazzled",
            "unfamiliar": RETRAIN,
        }
        for status, note in notes.items():
            if self.statuses[status]:
                print(f"{self.statuses[status]} of {total} {status}: {note}.", file=sys.stderr)
        if synthetic:
            print(SYNTHETIC, file=sys.stderr)
