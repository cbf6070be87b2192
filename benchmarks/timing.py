"""Timing, and printing ratios."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any


def rate(items: Iterable[int], warm_up: int = 0) -> float:
    """Frames a second, where each item does some work and gives the number of frames done."""
    remaining = iter(items)
    for _ in range(warm_up):
        next(remaining)
    started = time.perf_counter()
    return sum(remaining) / (time.perf_counter() - started)


def steady_rate(steps: Iterator[int], duration: float, wait: Callable[[], None], skip: int = 0) -> float:
    """The rate of endless steps over `duration` seconds, after `skip` steps and as long a warm-up.

    `wait` drains a GPU's queue.
    """

    def for_a_while(fewest: int) -> Iterator[int]:
        end, done = time.perf_counter() + duration, 0
        while done < fewest or time.perf_counter() < end:
            yield next(steps)
            done += 1
        wait()

    sum(islice(steps, skip))
    sum(for_a_while(1))
    return rate(for_a_while(2))


def seconds(*command: Any, folder: Path = Path(), repeats: int = 3) -> float:
    """A command's median time, from the shell."""
    return sorted(measure(*command, folder=folder)[0] for _ in range(repeats))[repeats // 2]


def measure(*command: Any, folder: Path = Path()) -> tuple[float, float]:
    """Seconds, and peak megabytes of anonymous pages: a memory-mapped store is cache, which Linux can drop."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2].split()
            peak = max(peak, int(status[0]) if status else 0)
            time.sleep(min(0.05, (time.perf_counter() - started) / 100))
        log.seek(0)
        assert process.returncode == 0, log.read().decode()[-2000:]
    return time.perf_counter() - started, peak / 1024


def report(work: str, ours: float, **baselines: float) -> None:
    ratios = "".join(f"; {ours / value:.1f}x {name} ({value:.1f}/s)" for name, value in baselines.items())
    print(f"{work}: {ours:.1f} frames/s{ratios}", flush=True)
