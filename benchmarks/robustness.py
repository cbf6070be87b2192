"""How the exported models treat mirrored frames and pictures of other things. Run it in a built workspace."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import skimage
import typer
from PIL import Image, ImageOps

from vitdd import Predictor
from vitdd.base import paths
from vitdd.base.labels import mirrored
from vitdd.evaluation.metrics import scores
from vitdd.media import images
from vitdd.media.folders import find_images
from vitdd.media.video.reader import Video
from vitdd.workspace.params import load_params


def held_out(split: str = "test") -> pl.DataFrame:
    """The frames of test or val, with `file`."""
    root = Path(load_params(paths.PARAMS).ingest.data)
    table = pl.read_parquet(paths.STUDENT / paths.PREDICTIONS).filter(split=split)
    return table.with_columns(file=f"{root}/" + pl.col("path"))


def pictures(source: Path) -> Iterator[images.Source]:
    """At most some 1,200 of a folder's images, or a video's frames."""
    if source.is_dir():
        names = find_images(source)
        return (source / name for name in names[:: max(1, len(names) // 1000)])
    return (frame.image() for frame in Video(str(source)).frames())


def main(others: list[Path], model: list[Path] | None = None) -> None:
    """OTHERS are folders or videos that are unlike the training footage."""
    test = held_out()
    for file in model or (paths.STUDENT_ONNX, paths.EDGE_ONNX):
        predictor = Predictor(file)
        labels = np.array([predictor.classes.index(name) for name in test["activity"]])
        print(file)
        for name, sources, truth in (
            ("test", iter(test["file"]), labels),
            (
                "mirrored",
                (ImageOps.mirror(images.load(f)) for f in test["file"]),
                np.array(mirrored(predictor.classes))[labels],
            ),
        ):
            results = predictor.predict(sources)
            chances = np.array([[r.probabilities.get(c, 0) for c in predictor.classes] for r in results])
            accuracy, refused = (
                scores(chances, truth)["balanced_accuracy"],
                np.mean([r.status != "ok" for r in results]),
            )
            print(f"  {name}: balanced accuracy {accuracy:.3f}, {refused:.1%} not ok")
        sets = {path.name: pictures(path) for path in others}
        sets |= {
            "scikit-image": pictures(Path(skimage.__file__).with_name("data")),
            "black": iter([Image.new("RGB", (640, 480))]),
        }
        for name, other in sets.items():
            statuses = Counter(result.status for result in predictor.stream(other) if result.status != "unreadable")
            print(f"  {name}: {1 - statuses['ok'] / statuses.total():.1%} not ok, {dict(statuses)}")


if __name__ == "__main__":
    typer.run(main)
