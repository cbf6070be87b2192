"""Frames from a video file or a local camera, upright and timed from zero."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from vitdd.base.errors import UserError
from vitdd.media.folders import printable
from vitdd.media.images import MAX_PIXELS

CAMERAS = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}"), "win32": ("dshow", "{}")}


class Video:
    """`problem` says, after reading, why the footage ended early or has holes."""

    def __init__(self, source: str) -> None:
        self.source = printable(source)
        self.live = not Path(source).is_file() and (source.isdecimal() or source.startswith(("/dev/video", "video=")))
        if not self.live and not Path(source).is_file():
            raise UserError(f"{source} is not a file. Give a video file, or a camera's number such as 0.")
        try:
            if self.live:
                driver, device = CAMERAS[sys.platform]
                self.container = av.open(device.format(source) if source.isdecimal() else source, format=driver)
            else:  # A playlist in disguise must not make FFmpeg fetch anything.
                self.container = av.open(f"file:{source}", options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            remedy = (
                "Check that it is connected and free."
                if self.live
                else "An MP4 cut off before its index needs repair first."
            )
            raise UserError(f"Cannot open {source} as video ({error.strerror}). {remedy}") from None
        if not self.container.streams.video:
            raise UserError(f"{source} has no video stream. Give a video file.")
        self.stream = self.container.streams.video[0]
        if self.stream.codec_context.width * self.stream.codec_context.height > MAX_PIXELS:
            raise UserError(f"The frames of {source} are over the limit of {MAX_PIXELS:,} pixels. Scale it down.")
        self.interval = float(1 / (self.stream.average_rate or self.stream.guessed_rate or 25))
        self.expected_s: float | None = None  # known from the first frame on
        self.duration_s = 0.0
        self.problem: str | None = None
        self.stopped = False

    def _stated_duration(self, start: float) -> float | None:
        if self.stream.duration and self.stream.time_base:
            return float(((self.stream.start_time or 0) + self.stream.duration) * self.stream.time_base) - start
        # Matroska tags a stream with the time at which it ends.
        if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", self.stream.metadata.get("DURATION", "")):
            return 3600 * int(end[1]) + 60 * int(end[2]) + float(end[3]) - start
        return None

    def frames(self) -> Iterator[tuple[float, Image.Image]]:
        """Setting `stopped` ends it after the current frame."""
        converter, offset, last = VideoReformatter(), 0.0, None
        with self.container:
            for frame in self._decoded():
                following = 0.0 if last is None else last + self.interval
                time = following if frame.time is None else frame.time + offset
                if last is None and not self.live:
                    self.expected_s = self._stated_duration(time)
                # The clock may start anywhere, and restarts where recordings were joined.
                if last is None or time <= last:
                    offset, time = offset + following - time, following
                shown = float(frame.duration * frame.time_base) if frame.duration and frame.time_base else self.interval
                last, self.duration_s = time, time + shown
                rgb = converter.reformat(frame, format="rgb0").planes[0]
                image = Image.frombytes("RGB", (frame.width, frame.height), rgb, "raw", "RGBX", rgb.line_size)  # type: ignore[arg-type]
                yield round(time, 6), image.rotate(frame.rotation, expand=True) if frame.rotation else image
                if self.stopped:
                    self.problem = "interrupted"
                    return
        if self.expected_s and self.duration_s < self.expected_s - max(1, 3 * self.interval):
            self.problem = f"the file ends after {self.duration_s:.1f} of {self.expected_s:.1f} s"

    def _decoded(self) -> Iterator[Any]:
        try:
            for packet in self.container.demux(self.stream):
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.problem = "damaged frames were skipped"
        except av.FFmpegError as error:
            self.problem = f"reading failed ({error.strerror})"
