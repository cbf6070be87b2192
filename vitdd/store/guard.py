"""The one guard against leaks: what a model has seen, and whether that spoils a score.

Its tables are rows of frames with `driver`, `digest` and `fingerprint`.
"""

import base64
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from vitdd.base.errors import UserError
from vitdd.base.labels import loose_driver_id
from vitdd.base.provenance import Provenance
from vitdd.base.text import some
from vitdd.store.copies import WORDS, as_words, find_copies

# These number their own people, so State Farm's p002 is not 100-Driver's. Any other layout may hold anyone.
PUBLISHED_IDS = ("state-farm", "100-driver")


@dataclass(frozen=True)
class Footage:
    """Frames, reduced to what is needed to know them again."""

    drivers: frozenset[tuple[str, str]] = frozenset()  # layout and id
    fingerprints: np.ndarray = field(default_factory=lambda: as_words([]))  # (frames, 8)

    @classmethod
    def of(cls, frames: pl.DataFrame, layout: str) -> Self:
        """Sorted and without repeats, so that the order of rows leaves no trace."""
        drivers = frozenset((layout, driver) for driver in frames["driver"].drop_nulls())
        return cls(drivers, as_words(frames["fingerprint"].drop_nulls().unique().sort()))

    def __or__(self, other: Footage) -> Footage:
        fingerprints = np.unique(np.vstack([self.fingerprints, other.fingerprints]), axis=0)
        return Footage(self.drivers | other.drivers, fingerprints)

    def drivers_among(self, frames: pl.DataFrame, layout: str) -> list[str]:
        """The drivers of `frames` whose ids are here, however they are spelled."""
        known = {loose_driver_id(driver) for source, driver in self.drivers if _may_share_people(source, layout)}
        return sorted(driver for driver in frames["driver"].drop_nulls().unique() if loose_driver_id(driver) in known)

    def to_json(self) -> dict[str, Any]:
        """For a model's metadata."""
        return {"drivers": sorted(self.drivers), "fingerprints": base64.b64encode(self.fingerprints.tobytes()).decode()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The reverse of `to_json`."""
        fingerprints = np.frombuffer(base64.b64decode(stored["fingerprints"]), np.uint64).reshape(-1, WORDS)
        return cls(frozenset(map(tuple, stored["drivers"])), fingerprints)


@dataclass(frozen=True)
class Seen:
    """What a model and all of its ancestors saw: those that it started from, and those that taught it."""

    trained: Footage = field(default_factory=Footage)
    tuned: Footage = field(default_factory=Footage)  # validation frames, which chose its epoch or temperature
    unlabelled_frames: int = 0
    # The splits of ancestors of format 1, which recorded their drivers but not their frames.
    unrecorded: frozenset[str] = frozenset()

    def __or__(self, other: Seen) -> Seen:
        return Seen(
            self.trained | other.trained,
            self.tuned | other.tuned,
            max(self.unlabelled_frames, other.unlabelled_frames),
            self.unrecorded | other.unrecorded,
        )

    def to_json(self) -> dict[str, Any]:
        """For a model's metadata."""
        return {
            "trained": self.trained.to_json(),
            "tuned": self.tuned.to_json(),
            "unlabelled_frames": self.unlabelled_frames,
            "unrecorded": sorted(self.unrecorded),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None, data: Provenance) -> Self:
        """A model of format 1 has nothing `stored`, and is known by its own drivers."""
        if stored is None:
            trained, tuned = (
                frozenset((data.layout, name) for name in data.drivers[part]) for part in ("train", "val")
            )
            return cls(Footage(trained), Footage(tuned), data.unlabelled_frames, frozenset([data.split_digest]))
        trained_on, tuned_on = Footage.from_json(stored["trained"]), Footage.from_json(stored["tuned"])
        return cls(trained_on, tuned_on, stored["unlabelled_frames"], frozenset(stored["unrecorded"]))


def originals(frames: pl.DataFrame, held_out: pl.DataFrame) -> pl.Series:
    """For each of `frames`, the key of the held-out frame that it is a copy of, or null."""
    held_out = held_out.sort("key")
    printed = held_out.drop_nulls("fingerprint")
    near = printed["key"].gather(_copied_rows(frames, as_words(printed["fingerprint"])))
    # Blank frames have no fingerprint, but may still be identical.
    firsts = held_out.drop_nulls("digest").unique("digest", keep="first").select("digest", "key")
    exact = frames.select("digest").join(firsts, "digest", "left", maintain_order="left")["key"]
    return exact.fill_null(near)


def leaking(frames: pl.DataFrame, held_out: pl.DataFrame, data: Provenance) -> pl.Series:
    """Which of `frames` must not be learned from: copies of held-out frames, and frames of held-out drivers."""
    copies = originals(frames, held_out).is_not_null()
    if data.split_by != "driver":
        return copies
    return copies | _of_drivers(frames, Footage.of(held_out, data.layout).drivers_among(frames, data.layout))


def refuse_leak(seen: Seen, frames: pl.DataFrame, data: Provenance, who: str, remedy: str) -> None:
    """Stop if a model has seen the test rows of `frames`, or trained on their validation rows.

    `who` begins the message, up to its verb, as in `The run plain was`.
    """
    # Without fingerprints, only drivers can be kept apart, even in a split by image.
    by_driver = data.split_by == "driver" or has_unknown_frames(seen, data)
    checks = (
        (seen.trained, "trained on", "test", "test"),
        (seen.tuned, "tuned on", "test", "test"),
        (seen.trained, "trained on", "val", "validation"),
    )
    for footage, verb, split, title in checks:
        held_out = frames.filter(split=split)
        if by_driver and (drivers := footage.drivers_among(held_out, data.layout)):
            raise UserError(f"{who} {verb} {some(drivers)}, now {title} drivers, which would inflate scores. {remedy}")
        printed = held_out.drop_nulls("fingerprint")
        copied = find_copies(footage.fingerprints, as_words(printed["fingerprint"]))
        if (copied >= 0).any():
            example = printed["path"][int(copied.max())]
            raise UserError(f"{who} {verb} {title} frames such as {example}, which would inflate scores. {remedy}")


def has_unknown_frames(seen: Seen, data: Provenance) -> bool:
    """Whether an ancestor recorded no frames, and was trained on a split other than this one."""
    return bool(seen.unrecorded - {data.split_digest})


def recognise(footage: Footage, frames: pl.DataFrame, layout: str) -> tuple[list[str], pl.Series]:
    """The drivers of `frames` who are in `footage`, by id or by a frame under another id; and which frames are."""
    copies = _copied_rows(frames, footage.fingerprints).is_not_null()
    drivers = {*footage.drivers_among(frames, layout), *frames["driver"].filter(copies).drop_nulls()}
    return sorted(drivers), copies


def _copied_rows(frames: pl.DataFrame, fingerprints: np.ndarray) -> pl.Series:
    """For each frame, the row of `fingerprints` that it copies, or null."""
    rows = np.full(len(frames), -1)
    printed = frames["fingerprint"].is_not_null().to_numpy()
    rows[printed] = find_copies(as_words(frames["fingerprint"].drop_nulls()), fingerprints)
    return pl.Series(rows).replace(-1, None)


def _of_drivers(frames: pl.DataFrame, drivers: list[str]) -> pl.Series:
    return frames["driver"].is_in(drivers).fill_null(False)


def _may_share_people(one: str, other: str) -> bool:
    return one == other or one not in PUBLISHED_IDS or other not in PUBLISHED_IDS
