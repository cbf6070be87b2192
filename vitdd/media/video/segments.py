"""A dashcam's files: which camera to use, and which files make one trip."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from PIL import Image

from vitdd.base.errors import UserError
from vitdd.media.images import shrink
from vitdd.media.video.address import Address
from vitdd.media.video.reader import Video

# How unlike the model's training footage some frames are; over 1 is unfamiliar.
Strangeness = Callable[[list[Image.Image]], float]

SAMPLED_FRAMES, SAMPLED_SIDE = 8, 480
# Names give whole seconds, and some cameras repeat a second or two in the next file.
SEAM_S = 3.0
# A longer stop between two files ends the trip. A shorter one is a gap in it.
STOP_S = 120.0
# In grey levels, between thumbnails: of frames that follow each other, and of one driver's poses.
SAME_MOMENT, SAME_SCENE = 15, 24

_STAMP = re.compile(r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)")
_NUMBER = re.compile(r"\d+")


@dataclass
class Segment:
    """One file. What is costly to learn about it is found when it is first needed."""

    address: Address
    strangeness: Strangeness
    recorded_fps: float | None = None

    def open(self, camera: int | None = None) -> Video:
        """By default, on the camera that shows the driver."""
        return Video(self.address, self.camera if camera is None else camera, self.recorded_fps)

    @cached_property
    def error(self) -> str | None:
        """Why the file cannot be read, if it cannot."""
        try:
            _ = self._cameras
        except UserError as error:
            return str(error)
        return None

    @cached_property
    def camera(self) -> int:
        """Of several in one file, the one that the model knows best."""
        return min(range(self._cameras), key=self._strangeness_of) if self._cameras > 1 else 0

    @cached_property
    def is_familiar(self) -> bool:
        """Whether it looks like the training footage at all."""
        return self._strangeness_of(self.camera) <= 1

    @cached_property
    def length_s(self) -> float:
        """As far as the file knows."""
        return self.open(0).length_s()

    @cached_property
    def named_start(self) -> float | None:
        """The time in the file's name, in seconds since 1970 on the camera's clock."""
        if stamp := _STAMP.search(self.address.path.stem):
            with suppress(ValueError):
                return datetime.strptime("".join(stamp.groups()), "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
        return None

    @cached_property
    def start(self) -> float | None:
        """When the recording began, by its name or its tags."""
        if self.named_start is not None:
            return self.named_start
        with self.open(0).container as container, suppress(KeyError, ValueError):
            return datetime.fromisoformat(container.metadata["creation_time"]).replace(tzinfo=UTC).timestamp()
        return None

    @cached_property
    def series(self) -> str:
        """The path without its numbers, which one camera's files share."""
        return str(self.address.path.with_name(_NUMBER.sub("#", self.address.path.stem)))

    @cached_property
    def numbers(self) -> list[int]:
        """In the file's name."""
        return [int(number) for number in _NUMBER.findall(self.address.path.stem)]

    @cached_property
    def _cameras(self) -> int:
        video = self.open(0)
        video.container.close()
        return video.cameras

    def _strangeness_of(self, camera: int) -> float:
        frames = self.open(camera).key_frames(SAMPLED_FRAMES)
        return self.strangeness([frame.image(SAMPLED_SIDE) for frame in frames]) if frames else float("inf")


def other_cameras(segments: list[Segment]) -> list[Segment]:
    """The unfamiliar files that cover the same time as a familiar one, as a road camera's do."""
    left_out = []
    for segment in segments:
        twins = (other for other in segments if other is not segment and _simultaneous(segment, other))
        if any(not segment.is_familiar and other.is_familiar for other in twins):
            left_out.append(segment)
    return left_out


def trips(segments: list[Segment]) -> list[list[Segment]]:
    """Each in time order."""
    found: list[list[Segment]] = []
    for segment in sorted(segments, key=lambda s: (s.start or 0, s.series, s.numbers)):
        # Where two cameras' files both fit, the segment stays with its own.
        candidates = sorted(found, key=lambda trip: trip[-1].series != segment.series)
        trip = next((trip for trip in candidates if _follows(trip[-1], segment)), None)
        if trip is None:
            found.append([segment])
        else:
            trip.append(segment)
    return found


def pause_s(before: Segment, after: Segment) -> float | None:
    """The time between two files, by the camera's clock. None without one."""
    if before.start is None or after.start is None:
        return None
    pause = after.start - before.start - before.length_s
    # One camera's files cannot overlap, so such tags say when they were converted or copied.
    is_copy_time = before.series == after.series and before.named_start is None and _overlap(before, pause)
    return None if is_copy_time else pause


def _overlap(before: Segment, pause: float) -> bool:
    return -pause > min(SEAM_S, before.length_s / 2)


def _simultaneous(one: Segment, other: Segment) -> bool:
    if one.series == other.series:
        return False
    if one.start is None or other.start is None:
        return bool(one.numbers) and one.numbers == other.numbers and abs(one.length_s - other.length_s) <= SEAM_S
    return abs(one.start - other.start) < min(one.length_s, other.length_s) / 2


def _follows(before: Segment, after: Segment) -> bool:
    if (pause := pause_s(before, after)) is not None:
        return not _overlap(before, pause) and pause <= STOP_S
    if before.series != after.series or not before.numbers:
        return False
    if after.numbers != [*before.numbers[:-1], before.numbers[-1] + 1]:
        return False
    # A file is last written when its recording ends, unless a copy has lost that time.
    written_later = after.address.path.stat().st_mtime - before.address.path.stat().st_mtime
    return written_later - after.length_s <= STOP_S and _same_scene(before, after)


def _same_scene(before: Segment, after: Segment) -> bool:
    last, firsts = before.open().last_frame(), after.open().key_frames(1)
    if last is None or not firsts:
        return False
    one, other = (shrink(frame.image(48).convert("L"), (12, 16)).astype(int) for frame in (last, firsts[0]))
    # Two drivers in one car can pass for one scene, so a doubtful seam needs a loop recorder's equal lengths.
    is_loop = abs(before.length_s - after.length_s) <= SEAM_S
    return bool(abs(one - other).mean() <= (SAME_SCENE if is_loop else SAME_MOMENT))
