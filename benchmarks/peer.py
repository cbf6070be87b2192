"""`predict` and `monitor` against Ultralytics' YOLO11n-cls, exported to ONNX. It needs `uv sync --extra peer`.

Only speed is measured, so the peer has random weights. Each side is timed in turn, several times, without start-up.
"""

import os
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import typer

from benchmarks.inputs import FRAME_SIZES, at_size, spread, write_clip
from benchmarks.timing import report
from vitdd import Policy, Predictor
from vitdd.media import images
from vitdd.media.video.footage import find_footage
from vitdd.media.video.reader import Video
from vitdd.trip.follow import Follower

# About as many pixels as the `cpu` edge model takes.
PEER_SIDE = 128
PEER_BATCHES = (1, 16)

Work = Callable[[], object]
Peer = Callable[[Path], dict[str, Work]]


def rates(works: dict[str, Work], frames: int, rounds: int) -> dict[str, float]:
    """Frames a second. The first round warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + rounds):
        for name, work in works.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    return {name: frames / median(taken[1:]) for name, taken in seconds.items()}


def peer_works(folder: Path) -> Peer:
    """For a source, the peer's work at each batch size."""
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
    from ultralytics import YOLO

    YOLO("yolo11n-cls.yaml").save(folder / "peer.pt")
    file = YOLO(folder / "peer.pt").export(format="onnx", imgsz=PEER_SIDE, dynamic=True, simplify=False)
    peer: Any = YOLO(file, task="classify")

    def work(source: Path, batch: int) -> Work:
        return lambda: [r.probs.top1 for r in peer(source, imgsz=PEER_SIDE, batch=batch, stream=True, verbose=False)]

    return lambda source: {f"peer, batch {batch}": work(source, batch) for batch in PEER_BATCHES}


def show(title: str, found: dict[str, float]) -> None:
    best = max(rate for name, rate in found.items() if name.startswith("peer"))
    others = {name: rate for name, rate in found.items() if name == "decoding"}
    report(title, found["ours"], peer=best, **others)


def compare_stills(files: list[Path], predictor: Predictor, peer: Peer, rounds: int) -> None:
    folder = files[0].parent
    works = {"ours": lambda: predictor.predict(folder)} | peer(folder)
    show("predict, {}x{} JPEG".format(*images.load(files[0]).size), rates(works, len(files), rounds))


def compare_footage(clip: Path, count: int, predictor: Predictor, peer: Peer, rounds: int) -> None:
    def monitor() -> None:
        (footage,) = find_footage([str(clip)], predictor.strangeness, None).trips
        Follower(predictor, Policy()).follow(footage, clip.with_suffix(".trip"), lambda _: None)

    works = {"ours": monitor, "decoding": lambda: sum(1 for _ in Video(str(clip)).frames())} | peer(clip)
    show(f"monitor, {clip.stem} H.264", rates(works, count, rounds))


def main(folder: Path, video: Path, model: Path, count: int = 400, rounds: int = 3) -> None:
    """FOLDER holds driver JPEGs, VIDEO is a recording of a driver, and MODEL is an edge model."""
    with tempfile.TemporaryDirectory() as temporary:
        peer, predictor = peer_works(Path(temporary)), Predictor(model)
        for size in FRAME_SIZES:
            out = Path(temporary, "{}x{}".format(*size))
            compare_stills(at_size(spread(folder, count), size, out), predictor, peer, rounds)
            recorded = [frame.image().resize(size) for frame in islice(Video(str(video)).frames(), count)]
            write_clip(clip := out.with_suffix(".mp4"), recorded, count)
            compare_footage(clip, count, predictor, peer, rounds)


if __name__ == "__main__":
    typer.run(main)
