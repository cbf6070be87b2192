"""A camera, a stream or a pipe: read on a thread of its own, so that a slow model costs frames and never time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace

from vitdd.base.errors import UserError
from vitdd.media.video.frame import Frame
from vitdd.media.video.reader import Video

BACKLOG = 32  # frames
# While catching up, a frame is still judged this often, so that thinning is not taken for a gap.
STRIDE_S = 0.5
QUIET_S = 3.0  # without a frame, before that is reported
FIRST_FRAME_S = 15.0  # before a source that has never given one is given up
TICK_S = 0.5
RECONNECT_S = 1.0


@dataclass(frozen=True)
class Silence:
    """No frame has come up to this time."""

    time_s: float


class Live:
    """A camera or a stream that stops is opened again, for as long as it takes. A pipe ends."""

    live = True
    expected_s = None
    identity = None

    def __init__(self, video: Video, reopen: Callable[[], Video]) -> None:
        self.name, self.problem = video.name, video.problem
        self._video, self._reopen = video, reopen
        self._is_pipe = video.address.kind == "pipe"
        self._backlog: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._ended = self._closed = False
        self._failure: Exception | None = None
        self._started = time.monotonic()

    def frames(self) -> Generator[Frame | Silence]:
        """Times only rise."""
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            yield from _after_silences(self._thinned())
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
            reader.join(TICK_S)
        if self._failure:
            raise self._failure

    def _thinned(self) -> Iterator[Frame | None]:
        """None, every little while, when nothing has come."""
        last, work_s = 0.0, 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._ended, TICK_S)
                if self._ended and not self._backlog:
                    return
                reach = last + max(STRIDE_S, 2 * work_s)
                if self._is_pipe:  # A recording that is piped in runs ahead of the clock, and need lose nothing.
                    reach = min(reach, time.monotonic() - self._started)
                frame = self._backlog.popleft() if self._backlog else None
                while self._backlog and self._backlog[0].time_s <= reach:
                    frame = self._backlog.popleft()
                self._changed.notify_all()
            handed_over = time.monotonic()
            yield frame
            if frame:
                last, work_s = frame.time_s, time.monotonic() - handed_over

    def _read(self) -> None:
        try:
            for frame in self._connections():
                with self._changed:
                    self._changed.wait_for(lambda: len(self._backlog) < BACKLOG or self._closed)
                    if self._closed:
                        return
                    self._backlog.append(frame)
                    self._changed.notify_all()
        except Exception as error:  # It belongs to the thread that asked for frames.
            self._failure = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _connections(self) -> Iterator[Frame]:
        """Each connection has a clock of its own. The time between two is measured by ours."""
        video: Video | None = self._video
        end, last_arrival = 0.0, None
        while video:
            offset: float | None = None
            for frame in video.frames():
                if offset is None:
                    offset = 0 if last_arrival is None else end + time.monotonic() - last_arrival
                end, last_arrival = round(frame.time_s + offset, 6), time.monotonic()
                self.problem = video.problem or self.problem
                yield replace(frame, time_s=end)
            self.problem = video.problem or self.problem
            video = None if self._is_pipe else self._reconnect()

    def _reconnect(self) -> Video | None:
        while not self._closed:
            time.sleep(RECONNECT_S)
            try:
                return self._reopen()
            except UserError:
                continue
        return None


def _after_silences(frames: Iterator[Frame | None]) -> Iterator[Frame | Silence]:
    """Turn waiting into `Silence`, and keep what follows it from going back in time."""
    latest = heard_s = shift = 0.0
    heard_at, stale_since = time.monotonic(), None
    is_first = True
    for frame in frames:
        now = time.monotonic()
        if frame is None:
            if is_first and now - heard_at >= FIRST_FRAME_S:
                return
            if now - heard_at >= QUIET_S and not is_first:
                latest = round(heard_s + now - heard_at, 6)
                yield Silence(latest)
            continue
        if frame.time_s + shift <= latest and not is_first:
            # Frames that were held up soon catch up. If they do not, the source's clock stood still.
            stale_since = stale_since or now
            if now - stale_since < TICK_S:
                continue
            shift = max(latest + frame.interval_s, heard_s + now - heard_at) - frame.time_s
        latest = heard_s = round(frame.time_s + shift, 6)
        heard_at, stale_since, is_first = now, None, False
        yield replace(frame, time_s=latest)
