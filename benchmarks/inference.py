"""From JPEG or video to probabilities, against the paper's model in torch with 640x640 detection."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import torch
import typer
from insightface.model_zoo import get_model
from torchvision.transforms.v2 import functional as F

from benchmarks.inputs import FRAME_SIZES, at_size, spread, write_clip
from benchmarks.plain import PlainViTDD
from benchmarks.timing import rate, report, seconds
from vitdd import Predictor
from vitdd.media import images
from vitdd.workspace.settings import recipe_params

BASELINE_FRAMES = 24


@torch.no_grad()
def papers_way(pictures: Iterable[Any], detector_file: Path, bf16: bool) -> Iterator[int]:
    detector = get_model(str(detector_file), providers=["CPUExecutionProvider"])
    model = PlainViTDD(recipe_params("paper").student.backbone, (224, 224), 32).eval()
    for picture in islice(pictures, BASELINE_FRAMES):
        boxes, _ = detector.detect(picture, (640, 640), max_num=1)
        frame = torch.from_numpy(picture).permute(2, 0, 1)
        x0, y0, x1, y1 = boxes[0, :4].clip(0).astype(int) if len(boxes) else (0, 0, 32, 32)
        face = F.resize(frame[:, y0:y1, x0:x1], [32, 32])
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            model(F.center_crop(F.resize(frame, [224]), [224])[None] / 255, face[None] / 255).softmax(1)
        yield 1


def baselines(pictures: Callable[[], Iterable[Any]], detector: Path) -> dict[str, float]:
    return {name: rate(papers_way(pictures(), detector, name == "bf16"), 2) for name in ("paper", "bf16")}


def video_frames(clip: Path) -> Iterator[Any]:
    capture = cv2.VideoCapture(str(clip))
    while capture.grab():
        yield capture.retrieve()[1]


def compare(files: list[Path], detector: Path, models: list[Path], out: Path) -> None:
    write_clip(clip := out / "clip.mp4", [images.load(file) for file in files[:30]], len(files))
    stills = baselines(lambda: (cv2.imread(str(file)) for file in files), detector)
    footage = baselines(lambda: video_frames(clip), detector)
    imports = seconds(sys.executable, "-c", "import insightface, timm")
    for model in models:
        predictor = Predictor(model)
        print(f"  {model}: {predictor.info['backbone']}, {predictor.info['frame_size']}, {predictor.info['precision']}")
        report("    Predictor.stream", rate((1 for _ in predictor.stream(files)), 4), **stills)
        report("    one frame a call", rate((bool(predictor(file)) for file in files), 2), **stills)
        for command, against in (
            (["predict", files[0].parent, "--out", out / "out.csv"], stills),
            (["monitor", clip, "--out", out], footage),
        ):
            taken = seconds("vitdd", *command, "--model", model, repeats=1)
            report(f"    vitdd {command[0]}, with start-up", len(files) / taken, **against)
        one = seconds("vitdd", "predict", files[0], "--model", model)
        print(f"    vitdd predict, one image: {one:.2f} s; the baseline's imports alone take {imports:.1f} s")


def main(folder: Path, detector: Path, models: list[Path], count: int = 400) -> None:
    """FOLDER holds driver JPEGs, DETECTOR is an SCRFD file, and MODELS are exported models."""
    for size in FRAME_SIZES:
        print("{}x{}".format(*size))
        with tempfile.TemporaryDirectory() as temporary:
            compare(at_size(spread(folder, count), size, Path(temporary, "data")), detector, models, Path(temporary))


if __name__ == "__main__":
    typer.run(main)
