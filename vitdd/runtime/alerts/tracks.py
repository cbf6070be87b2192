"""When an episode begins and ends: one track follows the driver, and one the camera."""

import math
from collections.abc import Mapping

from vitdd.runtime.alerts.events import EPSILON, FROZEN, GAP, OK, Alert, Episode, Event
from vitdd.runtime.alerts.policy import Policy

# A distraction outlasts unjudged frames for this long, and then ends where it was last seen.
HOLD_S = 1.0
# A third of the time unjudged is a camera fault, even if the rest is fine.
FAULTY_SHARE = 0.3
# Judged footage ends any camera fault within this time.
RECOVERY_S = 2.5


class Track:
    """Its finished events go to `events`."""

    def __init__(self, policy: Policy, events: list[Event]) -> None:
        self.policy, self.events = policy, events
        self.episode: Episode | None = None

    @property
    def ongoing(self) -> list[Event]:
        """The events of the present episode that are worth listing."""
        events = self.episode.events if self.episode else []
        return [event for event in events if event.level or event.duration_s + EPSILON >= self.policy.min_event_s]

    def _finish(self, end: float) -> None:
        if self.episode:
            self.episode.finish(end)
            self.events.extend(self.ongoing)
        self.episode = None


class Driver(Track):
    """The chance of distraction, smoothed and switched with hysteresis."""

    def __init__(self, policy: Policy, events: list[Event]) -> None:
        super().__init__(policy, events)
        self.smooth = 0.0
        self.unseen_since: float | None = None
        # When the raw signal left the present state. Events are dated from there, without the filter's lag.
        self.turned: float | None = None
        self.recent: list[tuple[float, float]] = []  # the start and end of each episode within the window

    def update(self, time: float, elapsed: float, chances: Mapping[str, float]) -> Alert | None:
        """`chances` has each distracting class, for a frame that was judged."""
        policy, signal = self.policy, sum(chances.values())
        self.unseen_since = None
        self.smooth += (signal - self.smooth) * (1 - math.exp(-elapsed / policy.smoothing_s))
        is_turning = signal < policy.off if self.episode else signal > policy.on
        if not is_turning:
            self.turned = None
        elif self.turned is None:
            self.turned = time
        if self.turned is not None:
            if self.episode and self.smooth < policy.off:
                self.close(self.turned)
            elif not self.episode and self.smooth > policy.on:
                self.episode, self.turned = Episode(self.turned, policy.levels_s, policy.repeat_s), None
        if not self.episode or self.turned is not None:
            return None
        self.episode.extend(time, time, chances)
        return self.episode.alert(self._window_is_full(self.episode))

    def miss(self, time: float) -> None:
        """The driver could not be judged at this time."""
        if self.unseen_since is None:
            self.unseen_since = time
        if time - self.unseen_since + EPSILON >= HOLD_S:
            self.lose_sight(time)

    def lose_sight(self, time: float) -> None:
        """Nothing is known of the driver from this time on, or from when they were last seen."""
        self.close(time if self.unseen_since is None else min(time, self.unseen_since))
        self.smooth = 0

    def close(self, end: float) -> None:
        """End the episode, if there is one: at this time, or earlier if the signal had already fallen."""
        if episode := self.episode:
            # Time that has filled the window once is not counted again.
            answered = episode.last_alert and self._window_is_full(episode)
            self._finish(end if self.turned is None else min(end, self.turned))
            self.recent = [] if answered else [*self.recent, (episode.start_s, episode.event.end_s)]
        self.turned = None

    def _window_is_full(self, episode: Episode) -> bool:
        now = episode.event.end_s
        since = now - self.policy.window_s
        self.recent = [(start, end) for start, end in self.recent if end > since]
        total = sum(end - max(start, since) for start, end in (*self.recent, (episode.start_s, now)))
        return total + EPSILON >= self.policy.window_total_s


class Camera(Track):
    """Unjudged time fills a bucket that judged time drains. A fault lasts until it is empty."""

    def __init__(self, policy: Policy, events: list[Event]) -> None:
        super().__init__(policy, events)
        self.bucket, self.status = 0.0, OK

    def update(self, start: float, end: float, status: str) -> None:
        """The status between these times."""
        before, self.status = self.status, status
        if status == OK:
            self.bucket -= (end - start) * FAULTY_SHARE
            if self.bucket <= EPSILON:
                self.close()
            return
        self.bucket = min(self.bucket + (end - start) * (1 - FAULTY_SHARE), RECOVERY_S * FAULTY_SHARE)
        if not self.episode:
            self.episode = Episode(start, [self.policy.camera_s], self.policy.camera_repeat_s)
        elif status != before and {status, self.episode.event.kind} & {GAP, FROZEN}:
            self.episode.split(start)  # These two are certain, so their events are exact.
        self.episode.extend(start, end, {status: end - start})

    def alert(self) -> Alert | None:
        """The alert that the latest update has made due."""
        return self.episode.alert() if self.episode and self.status != OK else None

    def close(self) -> None:
        """End the episode, if there is one, at its last unjudged moment."""
        if self.episode:
            self._finish(self.episode.event.end_s)
        self.bucket = 0
