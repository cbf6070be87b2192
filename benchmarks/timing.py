"""Timing, and printing ratios."""

import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def rate(items: Iterable[int], warm_up: int = 0, wait: Callable[[], None] = lambda: None) -> float:
    """Frames a second, where each item does some work and gives the number of frames done."""
    remaining = iter(items)
    for _ in range(warm_up):
        next(remaining)
    wait()
    started = time.perf_counter()
    frames = sum(remaining)
    wait()
    return frames / (time.perf_counter() - started)


def seconds(*command: Any, folder: Path = Path(), repeats: int = 5) -> float:
    """A command's median time, from the shell."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def report(work: str, ours: float, **baselines: float) -> None:
    ratios = "".join(f"; {ours / value:.1f}x {name} ({value:.1f}/s)" for name, value in baselines.items())
    print(f"{work}: {ours:.1f} frames/s{ratios}", flush=True)
