import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from vitdd.cli import options
from vitdd.cli.text import RETRAIN, SYNTHETIC, safe
from vitdd.errors import UserError

if TYPE_CHECKING:
    from vitdd import Prediction


def predict(
    sources: Annotated[list[Path], Argument(metavar="PATH...", help="Images and folders.")],
    model: options.Model = None,
    out: Annotated[Path | None, Option(help="Write .csv, .parquet or .jsonl.", metavar="FILE")] = None,
    format: Annotated[Literal["table", "kaggle"], Option(help="kaggle: a State Farm submission.")] = "table",
    emotion: options.Emotion = False,
    gpu: options.Gpu = False,
) -> None:
    """Classify images or folders of them."""
    from tqdm import tqdm

    from vitdd import kaggle
    from vitdd.runtime.predictor import Predictor, expand

    files = list(map(str, expand(sources)))
    if not files:
        raise UserError(f"There are no images in {sources[0]}. For a video, use `vitdd monitor`.")
    if format == "kaggle" and not (out and out.suffix.lower() == ".csv"):
        raise UserError("--format kaggle writes a CSV file. Add --out submission.csv.")
    predictor = Predictor(model, emotion, gpu)
    tally = Tally()
    predictions = tally.count(predictor.stream(files))
    if out:
        from vitdd.runtime.table_files import write_rows

        shown = tqdm(predictions, "predict", len(files), unit="image", mininterval=1, delay=1)
        if format == "kaggle":
            kaggle.check(predictor.classes, files)
            write_rows(out, kaggle.COLUMNS, (kaggle.row(p.path or "", p.probabilities.values()) for p in shown))
        else:
            write_rows(out, predictor.columns, map(predictor.row, shown))
    else:
        widths = [max(4, *map(len, files)), 10, max(8, *map(len, predictor.classes)), 10, 0]
        print(*map(str.ljust, ["path", "status", "activity", "confidence", "emotion" * emotion], widths), sep="  ")
        for p in predictions:
            cells = map(safe, (p.path, p.status, p.activity, p.confidence, p.emotion))
            print("  ".join(map(str.ljust, cells, widths)).rstrip())
    tally.report(predictor.info["data"]["synthetic"])


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.unreadable = ""

    def count(self, predictions: Iterable["Prediction"]) -> Iterator["Prediction"]:
        for prediction in predictions:
            self.statuses[prediction.status] += 1
            if prediction.status == "unreadable" and not self.unreadable:
                self.unreadable = safe(f"{prediction.path}: {prediction.reason}")
            yield prediction
        # Raised from within the stream, so that an earlier output file is not replaced.
        if self.statuses["unreadable"] == self.statuses.total():
            raise UserError(f"No image could be read ({self.unreadable}). Check the paths and the files.")

    def report(self, synthetic: bool) -> None:
        total = self.statuses.total()
        notes = {"unreadable": f"such as {self.unreadable}", "blocked": "dark or covered", "unfamiliar": RETRAIN}
        for status, note in notes.items():
            if self.statuses[status]:
                print(f"{self.statuses[status]} of {total} {status}: {note}.", file=sys.stderr)
        if synthetic:
            print(SYNTHETIC, file=sys.stderr)
