"""Time and memory as generated inputs grow. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import av
import numpy as np
import typer
from PIL import Image

from vitdd import paths
from vitdd.demo.cabin import draw_scene
from vitdd.demo.people import Look, draw_portrait
from vitdd.evaluation.neighbours import smooth
from vitdd.labels import ACTIVITIES, EMOTIONS
from vitdd.workspace.settings import TEMPLATE, edited

app = typer.Typer(add_completion=False)
# The smallest networks: this measures the pipeline around them.
SMALL = {
    **{
        f"{section}.{key}": value
        for section in ("student", "teacher")
        for key, value in (
            ("backbone", "test_vit"),
            ("pretrained", False),
            ("epochs", 1),
            ("layers", "head"),
            ("batch_size", 256),
        )
    },
    "faces.min_found": 0,
    "faces.detect_size": 64,
}


def measure(name: str, folder: Path, *command: Any) -> None:
    """Memory is the peak of anonymous pages. A memory-mapped store is page cache, which the kernel can drop."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        environment = os.environ | {"PYTHONPATH": str(TEMPLATE)}
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2].split()
            peak = max(peak, int(status[0]) if status else 0)
            time.sleep(0.02)
        log.seek(0)
        assert process.returncode == 0, log.read().decode()[-2000:]
    print(f"{name}: {time.perf_counter() - started:.1f} s, {peak / 1024:.0f} MB", flush=True)


def stages(name: str, folder: Path, changes: dict[str, Any], *names: str) -> None:
    (folder / paths.PARAMS).write_text(edited(SMALL | changes, TEMPLATE / paths.PARAMS)[0])
    for stage in names:
        measure(f"{name}, {stage}", folder, sys.executable, "-m", f"stages.{stage}")


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.hardlink_to(source)


@app.command()
def frames(counts: list[int]) -> None:
    """The stages up to evaluation, for each number of frames."""
    rng = np.random.default_rng(0)
    for count in counts:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            for driver in range(20):
                for activity in ACTIVITIES:
                    draw_scene(Look.random(rng), activity, "happy", rng).save(
                        file := folder / f"{driver}{activity}.jpg"
                    )
                    for number in range(count // 200):
                        link(file, folder / f"data/d{driver}/{activity}/{number}.jpg")
            changes = {"ingest.data": "data", "ingest_faces.data": paths.NONE, "ingest.size": [112, 160]}
            names = (
                "ingest",
                "ingest_faces",
                "faces",
                "unlabelled",
                "split",
                "teacher",
                "pseudo_labels",
                "student",
                "evaluate",
            )
            stages(f"{count} frames", folder, changes, *names)


@app.command()
def faces(count: int = 290_000, size: int = 112) -> None:
    """Ingest a teacher set, and train on it for an epoch."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for number in range(count):
            emotion, split = EMOTIONS[number % 7], "val" if number % 700 < 7 else "train"
            if not (file := folder / f"{number % 700}.jpg").exists():
                draw_portrait(emotion, rng).save(file)
            link(file, folder / f"data/{split}/{emotion}/{number}.jpg")
        changes = {"ingest_faces.data": "data", "ingest_faces.size": size, "student.face_size": 0}
        stages(f"{count} faces", folder, changes, "ingest_faces", "teacher")


@app.command()
def footage(image: Path, model: Path, fps: int = 10) -> None:
    """`monitor` on a minute and on an hour of IMAGE."""
    frame = av.VideoFrame.from_image(Image.open(image).resize((320, 240))).reformat(format="yuv420p")
    for minutes in (1, 60):
        with tempfile.TemporaryDirectory() as temporary:
            with av.open(f"{temporary}/clip.mp4", "w") as container:
                stream = container.add_stream("h264", fps, {"preset": "ultrafast"}, width=320, height=240)
                for frame.pts in range(minutes * 60 * fps):
                    container.mux(stream.encode(frame))
                container.mux(stream.encode())
            measure(
                f"{minutes} min",
                Path(temporary),
                "vitdd",
                "monitor",
                "clip.mp4",
                "--out",
                ".",
                "--model",
                model.absolute(),
            )


@app.command()
def neighbours(count: int = 80_000, child: bool = False) -> None:
    """Neighbour smoothing."""
    if child:
        rng = np.random.default_rng(0)
        smooth(rng.random((count, 10)), rng.standard_normal((count, 384), np.float32), 10)
    else:
        measure(
            f"{count} frames",
            Path(),
            sys.executable,
            "-m",
            "benchmarks.scale",
            "neighbours",
            f"--count={count}",
            "--child",
        )


if __name__ == "__main__":
    app()
