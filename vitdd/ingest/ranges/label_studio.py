"""Label Studio's exports of a video's timeline: JSON, JSON-MIN, CSV and TSV.

`TimelineLabels` counts frames from 1, with both ends included, at the project's `frameRate`. `Labels` on the
video's sound count seconds.
"""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from vitdd.base.errors import UserError
from vitdd.ingest.drivers.label_studio import is_export, listed_path
from vitdd.ingest.drivers.table import OPTIONAL
from vitdd.ingest.label_tables import Row, plain, read_text
from vitdd.ingest.ranges.mark import Mark, Videos
from vitdd.media.sources import is_video

DEFAULT_RATE = 24
RATE_KEYS = ("fps", "framerate")

Values = dict[str, Any]


def files(videos: Videos) -> list[str]:
    """The exports that are about videos."""
    tree = videos.tree
    exports = [name for name in tree.named(r"[^/]+\.(?:csv|tsv|json)") if is_export(tree, name)]
    return [name for name in exports if any(_video(data) for _, data, _ in _annotations(videos, name))]


def read(videos: Videos, name: str, label_fps: float | None) -> Iterator[Mark]:
    """A task's data may hold `driver`, `split` and `fps`."""
    for number, data, regions in _annotations(videos, name):
        known = {plain(key): str(value) for key, value in data.items() if value is not None}
        cells = {field: known[plain(key)] for field, keys in OPTIONAL.items() for key in keys if plain(key) in known}
        task = Row(f"{videos.tree.root / name} task {number}", cells | {"path": _video(data)})
        try:
            path = videos.find(task, listed_path(videos.tree, task), name)
            stated = next((known[key] for key in RATE_KEYS if known.get(key)), label_fps)
            yield Mark(task, path, 0, 0)
            for place, region in enumerate(regions, 1):
                where = f"{task.where} region {place}"
                if "ranges" in region:
                    rate = _rate(stated, videos.facts(path, where).interval_s, where)
                    spans = [((part["start"] - 1) / rate, part["end"] / rate) for part in region["ranges"]]
                else:
                    spans = [(float(region["start"]), float(region["end"]))]
                for label in region.get("timelinelabels") or region.get("labels") or ():
                    yield from (Mark(Row(where, cells | {"class": str(label)}), path, *span) for span in spans)
        except UserError as error:
            videos.faults.append(str(error))
        except KeyError, TypeError, ValueError, ZeroDivisionError:
            videos.faults.append(f"{task.where} has a region without a start and an end. Export it again, as JSON.")


def _rate(stated: str | float | None, interval_s: float, where: str) -> float:
    """Label Studio plays a video by the rate that it is told, which need not be the video's own."""
    if stated:
        return float(stated)
    if abs(1 / interval_s - DEFAULT_RATE) > 0.1:
        raise UserError(
            f"{where} counts frames at the project's frameRate, which the export does not state. Give it with "
            f"--label-fps: Label Studio's default is {DEFAULT_RATE}, and the video has {1 / interval_s:.4g}."
        )
    return DEFAULT_RATE


def _video(data: Values) -> str:
    """The task's video, under whichever name the project gave it."""
    return next((value for value in data.values() if isinstance(value, str) and _is_video_url(value)), "")


def _is_video_url(text: str) -> bool:
    return is_video(text) or is_video(text.partition("?")[0])


def _annotations(videos: Videos, name: str) -> Iterator[tuple[int, Values, list[Values]]]:
    """Each annotation's task number, the task's data, and its regions."""
    file = videos.tree.root / name
    text = read_text(file)
    try:
        tasks = json.loads(text) if name.lower().endswith(".json") else _flat_tasks(text, name)
        for number, task in enumerate(tasks, 1):
            if "annotations" not in task:
                lists = [value for value in task.values() if isinstance(value, list)]
                yield number, task, _regions([item for items in lists for item in items])
            for annotation in task.get("annotations", ()):
                if not annotation.get("was_cancelled"):
                    yield number, task["data"], _regions([result.get("value") for result in annotation["result"]])
    except ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error:
        raise UserError(f"{file} is not a whole Label Studio export. Export it again, as JSON.") from None


def _flat_tasks(text: str, name: str) -> list[Values]:
    """As JSON-MIN has them. A cell of regions holds JSON."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.DictReader(io.StringIO(text), delimiter="\t" if name.lower().endswith(".tsv") else ",")
    return [{key: json.loads(cell) if cell.startswith("[{") else cell for key, cell in row.items()} for row in rows]


def _regions(values: list[Any]) -> list[Values]:
    return [value for value in values if isinstance(value, dict) and ("ranges" in value or "start" in value)]
