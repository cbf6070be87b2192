"""Following footage: predictions and alerts as they come, and the trip's files."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from vitdd.base.errors import UserError
from vitdd.base.files import write_json
from vitdd.base.parallel import ordered_map
from vitdd.faces.detectors import Detector
from vitdd.media.video import Video
from vitdd.output.git import keep_out_of_git
from vitdd.output.pages import data_uri
from vitdd.output.rows import write_rows
from vitdd.runtime.policy import Alert, Event, Policy, Watch
from vitdd.runtime.predictor import Prediction, Predictor
from vitdd.trip.annotate import banner, hide_faces, video_writer
from vitdd.trip.page import write_trip_page

OUTPUTS = ("events.json", "summary.json", "frames.parquet", "trip.html", "annotated.mp4")
MAX_THUMBNAILS = 1000


def refuse_overwrite(video: Video, out: Path, overwrite: bool) -> None:
    """Analysing the same file again loses nothing; any other trip in `out` would be lost."""
    if any(Path(video.source).resolve() == (out / file).resolve() for file in OUTPUTS):
        raise UserError(f"{video.source} would be overwritten. Choose another --out.")
    if not overwrite and any((out / file).exists() for file in OUTPUTS):
        summary = out / "summary.json"
        if video.live or not summary.exists() or json.loads(summary.read_bytes()).get("source") != video.source:
            raise UserError(f"{out} holds another trip's files. Choose another --out, or pass --overwrite.")


class Monitor:
    """`blur` finds the faces to hide in the annotated video and the trip page."""

    def __init__(
        self, predictor: Predictor, policy: Policy, annotate: bool = False, blur: Detector | None = None
    ) -> None:
        self.predictor, self.policy, self.annotate, self.blur = predictor, policy, annotate, blur
        self.watch = Watch(policy, predictor.classes)
        self.seconds: dict[str, float] = defaultdict(float)
        self.frames = 0
        self.thumbnails: dict[float, str] = {}

    def run(self, video: Video, out: Path, on_alert: Callable[[Alert], None]) -> dict[str, Any]:
        """Write the trip's files to `out` and return its summary."""
        frames = video.frames()
        if (first := next(frames, None)) is None:
            raise UserError(f"{video.source} holds no frame that can be decoded. Check that it plays.")
        out.mkdir(parents=True, exist_ok=True)
        for file in OUTPUTS:  # None of another trip's files may be taken for this one's.
            (out / file).unlink(missing_ok=True)
        keep_out_of_git(out / "trip.html", out / "annotated.mp4")
        with video_writer(out / "annotated.mp4") if self.annotate else nullcontext() as write:
            rows = self._follow(video, chain([first], frames), on_alert, write)
            write_rows(out / "frames.parquet", {"time_s": float} | self.predictor.columns, rows)

        events = self.watch.finish(round(video.duration_s, 6))
        summary = self._summary(video, events)
        write_json(out / "events.json", {"duration_s": summary["duration_s"], "events": list(map(asdict, events))})
        write_json(out / "summary.json", summary)
        write_trip_page(out / "trip.html", summary, events, self.thumbnails)
        return summary

    def _judged(
        self, frames: Iterator[tuple[float, Image.Image]], live: bool
    ) -> Iterator[tuple[float, Image.Image, Prediction]]:
        predict = self.predictor if live else self.predictor.on_one_core

        def judge(frame: tuple[float, Image.Image]) -> tuple[float, Image.Image, Prediction]:
            time, image = frame
            return time, hide_faces(image, self.blur) if self.blur and self.annotate else image, predict(image)

        # Reading ahead would delay a camera's alerts.
        return map(judge, frames) if live else ordered_map(judge, frames)

    def _follow(
        self,
        video: Video,
        frames: Iterator[tuple[float, Image.Image]],
        on_alert: Callable[[Alert], None],
        write: Callable[[float, Image.Image], None] | None,
    ) -> Iterator[dict[str, Any]]:
        last_time, last_kind = 0.0, ""
        total = video.expected_s and round(video.expected_s)
        with tqdm(None, "footage", total, unit="s", mininterval=1, leave=False) as bar:
            for time, image, prediction in self._judged(frames, video.live):
                self.frames += 1
                self.seconds[last_kind] += time - last_time
                last_time, last_kind = time, prediction.activity or prediction.status
                for alert in self.watch.update(time, prediction.status, prediction.probabilities):
                    on_alert(alert)
                self._keep_thumbnails(image)
                if write:
                    write(time, banner(image, prediction, self.watch.ongoing, self.watch.counted))
                bar.update(int(time) - bar.n)
                yield self.predictor.row(prediction) | {"time_s": time, "path": video.source}
        self.seconds[last_kind] += video.duration_s - last_time

    def _keep_thumbnails(self, image: Image.Image) -> None:
        for event in self.watch.ongoing:
            # Half of the room is kept for events that alert.
            room = len(self.thumbnails) < (MAX_THUMBNAILS if event.level else MAX_THUMBNAILS // 2)
            listed = event.level or event.end_s - event.start_s >= self.policy.min_event_s / 2
            if room and listed and event.start_s not in self.thumbnails:
                shown = hide_faces(image, self.blur) if self.blur and not self.annotate else image
                self.thumbnails[event.start_s] = data_uri(shown, 280)

    def _summary(self, video: Video, events: list[Event]) -> dict[str, Any]:
        seconds = {
            kind: round(total, 3) for kind, total in sorted(self.seconds.items(), key=lambda pair: -pair[1]) if kind
        }
        return {
            "source": video.source,
            "model": self.predictor.path.name,
            "synthetic_model": self.predictor.card.data.synthetic,
            "duration_s": round(video.duration_s, 6),
            "frames": self.frames,
            "complete": video.problem is None,
            "problem": video.problem,
            "alerts": sum(len(event.alerts) for event in events),
            "distracted_s": round(sum(e.end_s - e.start_s for e in events if e.kind in self.watch.counted), 3),
            "unjudged_s": round(sum(total for kind, total in seconds.items() if kind not in self.predictor.classes), 3),
            "seconds": seconds,
            "policy": asdict(self.policy) | {"distracting": self.watch.counted},
        }
