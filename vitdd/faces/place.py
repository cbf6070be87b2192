"""Where the driver sits: the one rule that picks the driver's face, in training and in the runtime alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from vitdd.faces.face import Face

# Distances are in shares of the frame. One seat's faces mostly lie within SEAT of each other.
SEAT = 0.15
MIN_REACH = 0.35
# How clearly a scene must match the usual one, or its mirror image, to settle which way round it is.
CLEAR = 0.3
# A seat that is filled this often, against the fullest, may be the driver's, whose face is often turned away.
RIVAL = 0.7


@dataclass(frozen=True)
class Sighting:
    """One frame's faces, from which the place is learned."""

    centres: np.ndarray  # (faces, 2)
    scores: np.ndarray  # (faces,)
    lean: np.ndarray  # from `scene_lean`


@dataclass(frozen=True)
class Place:
    """The usual centre of the driver's face, in shares of the frame."""

    near: Sequence[float]
    reach: float = 2.0  # a face further away is someone else's; the default covers the frame
    lean: Sequence[float] | None = None  # the usual `scene_lean`

    def choose(self, faces: Sequence[Face], image: Image.Image) -> Face | None:
        """The face at the driver's place, which in a mirrored scene is on the other side."""
        if not faces:
            return None
        for point in self._points(image):
            distances = [math.dist(face.centre(image.size), point) for face in faces]
            # A doubtful detection must be much closer than a sure one to win.
            merits = [face.score * math.exp(-away / SEAT) for face, away in zip(faces, distances, strict=True)]
            best = int(np.argmax(merits))
            if distances[best] <= self.reach:
                return faces[best]
        return None

    def _points(self, image: Image.Image) -> list[tuple[float, float]]:
        """Where to look, in order."""
        x, y = self.near
        likeness = 0.0 if self.lean is None else float(scene_lean(image) @ self.lean)
        if likeness > CLEAR:
            return [(x, y)]
        if likeness < -CLEAR:
            return [(1 - x, y)]
        return [(x, y), (1 - x, y)]


def scene_lean(image: Image.Image) -> np.ndarray:
    """(24,), of length 1: how much more detail each part of the left half has than its twin. Mirroring negates it."""
    grey = image.convert("L").resize((64, 48), Image.Resampling.BILINEAR, reducing_gap=2.0)
    # Edges, since brightness would follow the sun.
    edges = np.hypot(*np.gradient(np.sqrt(np.asarray(grey, np.float32))))
    cells = edges.reshape(6, 8, 8, 8).mean((1, 3))
    lean = (cells - cells[:, ::-1])[:, :4].ravel()
    return np.asarray(lean / (np.linalg.norm(lean) + 1e-6))


def sight(faces: Sequence[Face], image: Image.Image) -> Sighting:
    """All that `find_place` needs of a frame, so that the pictures need not be kept."""
    centres = np.reshape([face.centre(image.size) for face in faces], (-1, 2))
    return Sighting(centres, np.array([face.score for face in faces]), scene_lean(image))


def find_place(sightings: Sequence[Sighting], near: Sequence[float] | None) -> Place:
    """Learn the place from a sample of frames, without labels. `near` is the user's word on it, if any."""
    lean = _usual_lean(np.stack([sighting.lean for sighting in sightings]))
    rounded_lean = lean.round(3).tolist()
    if near is not None:
        return Place(list(near), lean=rounded_lean)
    seen = [sighting for sighting in sightings if len(sighting.scores)]
    if not seen:
        return Place([0.5, 0.5])

    frames = [_the_usual_way_round(sighting, lean) for sighting in seen]
    seat = _drivers_seat(frames, [sighting.scores for sighting in seen])
    nearest = np.stack([centres[np.linalg.norm(centres - seat, axis=1).argmin()] for centres in frames])
    distances = np.linalg.norm(nearest - seat, axis=1)
    centre = np.median(nearest[distances <= SEAT], axis=0)
    # Footage from several camera positions needs a longer reach.
    reach = max(MIN_REACH, 4 * float(np.median(distances)))
    return Place(centre.round(3).tolist(), round(reach, 3), rounded_lean)


def _usual_lean(leans: np.ndarray) -> np.ndarray:
    """Their main direction, the way round that most have it. A mean would cancel if half were mirrored."""
    direction = np.linalg.svd(leans, full_matrices=False)[2][0]
    return np.asarray(direction if (leans @ direction > 0).mean() >= 0.5 else -direction, float)


def _the_usual_way_round(sighting: Sighting, lean: np.ndarray) -> np.ndarray:
    if sighting.lean @ lean < -CLEAR:
        return np.column_stack([1 - sighting.centres[:, 0], sighting.centres[:, 1]])
    return sighting.centres


def _drivers_seat(frames: list[np.ndarray], scores: list[np.ndarray]) -> np.ndarray:
    """Every frame has a driver, so it is the seat that is filled most. Of two such seats, it is the livelier."""
    spots = np.concatenate(frames)
    filled = np.zeros(len(spots))
    for centres, frame_scores in zip(frames, scores, strict=True):
        close = np.linalg.norm(spots[:, None] - centres, axis=2) <= SEAT
        filled += (close * frame_scores).max(1)

    fullest = spots[filled.argmax()]
    elsewhere = np.linalg.norm(spots - fullest, axis=1) > 2 * SEAT
    rival = (filled * elsewhere).argmax()
    if not elsewhere[rival] or filled[rival] < RIVAL * filled.max():
        return np.asarray(fullest)

    def movement(seat: np.ndarray) -> float:
        return float(spots[np.linalg.norm(spots - seat, axis=1) <= SEAT].var(0).sum())

    return np.asarray(max(fullest, spots[rival], key=movement))
