"""Time and memory as generated inputs grow. Linux only."""

import sys
import tempfile
from pathlib import Path

import typer

from benchmarks.inputs import write_clip
from benchmarks.timing import measure
from benchmarks.workspace import FEW_FACES, FEW_FRAMES, build, workspace
from vitdd.media import images

app = typer.Typer(add_completion=False)


def show(name: str, *costs: tuple[float, float]) -> None:
    times, sizes = (", ".join(format(cost[i], kind) for cost in costs) for i, kind in enumerate((".1f", ".0f")))
    growth = f"; {costs[-1][0] / costs[0][0]:.1f}x the time" * (len(costs) > 1)
    print(f"{name}: {times} s; {sizes} MB{growth}", flush=True)


@app.command()
def frames(detector: Path, small: int = 4000, large: int = 40_000) -> None:
    """The whole pipeline at two numbers of frames. DETECTOR is an SCRFD file."""
    with workspace(small, FEW_FACES, detector) as first, workspace(large, FEW_FACES, detector) as second:
        for (name, before), (_, after) in zip(build(first), build(second), strict=True):
            show(name, before, after)


@app.command()
def faces(count: int = 290_000) -> None:
    """The whole pipeline with a large teacher set."""
    with workspace(FEW_FRAMES, count) as folder:
        for name, cost in build(folder):
            show(name, cost)


@app.command()
def footage(image: Path, model: Path, fps: int = 10) -> None:
    """`monitor` on a minute and on an hour of IMAGE."""
    costs = []
    for minutes in (1, 60):
        with tempfile.TemporaryDirectory() as folder:
            write_clip(
                clip := Path(folder, "clip.mp4"), [images.load(image).resize((320, 240))], minutes * 60 * fps, fps
            )
            costs.append(measure("vitdd", "monitor", clip, "--out", folder, "--model", model))
    show("monitor", *costs)


@app.command()
def neighbours(count: int = 80_000) -> None:
    """Neighbour smoothing."""
    code = (
        "import numpy; from vitdd.results.neighbours import smooth; rng = numpy.random.default_rng(0); "
        f"smooth(rng.random(({count}, 10)), rng.standard_normal(({count}, 384), 'float32'), 10)"
    )
    show(f"{count} frames", measure(sys.executable, "-c", code))


if __name__ == "__main__":
    app()
