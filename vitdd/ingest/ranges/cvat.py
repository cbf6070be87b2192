"""CVAT's own XML for a video task: tracks in "CVAT for video", or tags in "CVAT for images". Frames count from 0."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from vitdd.base.errors import UserError
from vitdd.ingest.label_tables import SAMPLE_BYTES, Row, read_text
from vitdd.ingest.ranges.mark import Mark, Videos
from vitdd.ingest.tree import split_name


def files(videos: Videos) -> list[str]:
    """CVAT calls a task's mode `interpolation` if it was made from a video."""
    found = []
    for name in videos.tree.named(r"[^/]+\.xml"):
        with (videos.tree.root / name).open("rb") as file:
            start = file.read(SAMPLE_BYTES)
        if b"<annotations>" in start and b"<mode>interpolation</mode>" in start:
            found.append(name)
    return found


def read(videos: Videos, name: str) -> Iterator[Mark]:
    """A track's `driver` attribute names the driver, and the task's subset the split."""
    file = videos.tree.root / name
    try:
        yield from _marks(videos, name, fromstring(read_text(file)))
    except ParseError, KeyError, ValueError:
        videos.faults.append(f"{file} is not a whole CVAT export. Export the task again, as CVAT for video.")
    except UserError as error:
        videos.faults.append(str(error))


def _marks(videos: Videos, name: str, root: Element) -> Iterator[Mark]:
    file = videos.tree.root / name
    # A project numbers its frames through all of its videos, and a job does not name its video.
    source = root.findtext("meta/task/source") or root.findtext("meta/source")
    if not source:
        raise UserError(f"{file} does not name its video. Export each task on its own, not a project or a job.")
    path = videos.find(Row(str(file), {}), source, name)
    interval = videos.facts(path, str(file)).interval_s
    stride = re.search(r"step=(\d+)", root.findtext("meta/task/frame_filter") or "")
    step, split = int(stride[1]) if stride else 1, split_name(root.findtext("meta/task/subset") or "") or ""
    yield Mark(Row(str(file), {"split": split}), path, 0, 0)

    for where, label, driver, frames in _labelled_frames(root):
        row = Row(f"{file} {where}", {"class": label, "driver": driver, "split": split})
        for first, last in _runs(frames, step):
            yield Mark(row, path, first * interval, (last + step) * interval)


def _labelled_frames(root: Element) -> Iterator[tuple[str, str, str, set[int]]]:
    """An export has a shape for every frame of a track. One that is `outside` only ends it."""
    for track in root.iterfind("track"):
        frames = {int(shape.attrib["frame"]) for shape in track if shape.get("outside") == "0"}
        yield f"track {track.get('id')}", track.attrib["label"], _driver(track), frames
    tagged: dict[tuple[str, str], set[int]] = defaultdict(set)
    for image in root.iterfind("image"):
        for tag in image:
            tagged[tag.attrib["label"], _driver(tag)].add(int(image.attrib["id"]))
    for (label, driver), frames in tagged.items():
        yield f"label {label!r}", label, driver, frames


def _driver(element: Element) -> str:
    return element.findtext(".//attribute[@name='driver']") or ""


def _runs(frames: set[int], step: int) -> Iterator[tuple[int, int]]:
    """The first and last of each unbroken run."""
    firsts = sorted(frame for frame in frames if frame - step not in frames)
    lasts = sorted(frame for frame in frames if frame + step not in frames)
    return zip(firsts, lasts, strict=True)
