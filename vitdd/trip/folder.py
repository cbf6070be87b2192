"""A trip's folder: one writer at a time, and no earlier trip lost."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vitdd.base.errors import UserError
from vitdd.media.folders import ANNOTATED
from vitdd.media.video.footage import Footage, Recording
from vitdd.output.git import keep_out_of_git

EVENTS, SUMMARY, FRAMES, PAGE = "events.json", "summary.json", "frames.parquet", "trip.html"
OUTPUTS = (SUMMARY, EVENTS, FRAMES, PAGE, ANNOTATED)
# Where the trip that is being replaced waits until the new one has run to its end.
EARLIER = "earlier"


def read_summary(folder: Path) -> dict[str, Any]:
    """Empty unless the folder holds a trip."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except OSError, ValueError:
        return {}
    return summary if isinstance(summary, dict) and "unjudged_s" in summary else {}


def refuse_overwrite(footage: Footage, out: Path, overwrite: bool) -> None:
    """Analysing the same footage again loses nothing; any other trip in `out` would be lost."""
    sources = [segment.address for segment in footage.segments] if isinstance(footage, Recording) else []
    for source in sources:
        if source.kind == "file" and (out / ANNOTATED).exists() and source.path.samefile(out / ANNOTATED):
            raise UserError(f"{source.name} would be overwritten. Choose another --out.")
    is_same = footage.identity is not None and read_summary(out).get("footage") == footage.identity
    if not overwrite and not is_same and any((out / name).exists() for name in OUTPUTS):
        raise UserError(f"{out} holds another trip's files. Choose another --out, or pass --overwrite.")


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, however it dies."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give --out a folder.")
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another monitor is writing to {out}. Stop it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()


def set_aside(out: Path) -> Path | None:
    """Clear the way for a new trip. Returns where the one that was there has gone, if there was one."""
    keep_out_of_git(out / PAGE, out / ANNOTATED)
    present = [name for name in OUTPUTS if (out / name).exists()]
    if not present:
        return None
    number = 1
    while (earlier := out / f"{EARLIER}-{number}").exists():
        number += 1
    keep_out_of_git(earlier / PAGE, earlier / ANNOTATED)
    for name in present:
        (out / name).rename(earlier / name)
    return earlier


def discard(earlier: Path | None) -> None:
    """The new trip has taken its place."""
    if earlier:
        shutil.rmtree(earlier)
