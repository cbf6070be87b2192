"""From JPEG to probabilities, against the paper's model in fp32 torch with 640x640 detection."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import torch
import typer
from insightface.model_zoo import get_model
from torchvision.transforms.v2 import functional as F

from benchmarks.plain import PlainViTDD
from benchmarks.timing import rate, report, seconds
from vitdd import Predictor, images
from vitdd.workspace.settings import recipe_params


@torch.no_grad()
def papers_way(files: list[Path], detector_file: Path, bf16: bool) -> Iterator[int]:
    detector = get_model(str(detector_file), providers=["CPUExecutionProvider"])
    model = PlainViTDD(recipe_params("paper").student.backbone, (224, 224), 32).eval()
    for file in files:
        picture = cv2.imread(str(file))
        boxes, _ = detector.detect(picture, (640, 640), max_num=1)
        frame = torch.from_numpy(picture).permute(2, 0, 1)
        x0, y0, x1, y1 = boxes[0, :4].clip(0).astype(int) if len(boxes) else (0, 0, 32, 32)
        face = F.resize(frame[:, y0:y1, x0:x1], [32, 32])
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            model(F.center_crop(F.resize(frame, [224]), [224])[None] / 255, face[None] / 255).softmax(1)
        yield 1


def write_clip(path: Path, files: list[Path], size: tuple[int, int], frames: int) -> None:
    """H.264 at 30 frames a second and a dashcam's bit rate. Every frame differs, which is the hard case."""
    pictures = [
        av.VideoFrame.from_image(images.load(file).resize(size)).reformat(format="yuv420p") for file in files[:30]
    ]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 30, {"preset": "veryfast"}, bit_rate=8 * size[0] * size[1])
        stream.width, stream.height = size
        for number in range(frames):
            frame = pictures[number % len(pictures)]
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def main(folder: Path, detector: Path, models: list[Path], count: int = 400) -> None:
    """FOLDER holds driver JPEGs, DETECTOR is an SCRFD file, and MODELS are exported models."""
    names = images.find_files(folder)
    files = [folder / name for name in names[:: max(1, len(names) // count)][:count]]
    paper, tuned = (rate(papers_way(files[:22], detector, bf16), warm_up=2) for bf16 in (False, True))
    with tempfile.TemporaryDirectory() as temporary:
        clip, out = Path(temporary, "clip.mp4"), Path(temporary)
        write_clip(clip, files, (1280, 720), count)
        for model in models:
            predictor = Predictor(model)
            print(
                f"{model}: {predictor.info['backbone']}, {predictor.info['frame_size']}, {predictor.info['precision']}"
            )
            report("  Predictor.stream", rate((1 for _ in predictor.stream(files)), 4), paper=paper, bf16=tuned)
            report(
                "  one frame a call", rate((bool(predictor(file)) for file in files[:80]), 2), paper=paper, bf16=tuned
            )
            command = ["predict", *files, "--out", out / "out.csv"], ["monitor", clip, "--out", out]
            for name, arguments in zip(("vitdd predict", "vitdd monitor, 720p"), command, strict=True):
                report(
                    f"  {name}, with start-up",
                    count / seconds("vitdd", *arguments, "--model", model, repeats=1),
                    paper=paper,
                )
            print(f"  vitdd predict, one image: {seconds('vitdd', 'predict', files[0], '--model', model):.2f} s")


if __name__ == "__main__":
    typer.run(main)
