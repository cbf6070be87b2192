"""Which way a head is turned, from a face's five landmarks."""

import math
from dataclasses import dataclass

import numpy as np

# A rough average head in centimetres: x to the picture's right, y down, z toward the camera.
# The order is the detector's: the eyes, the tip of the nose, the corners of the mouth.
HEAD = np.array([[-3.15, 0, 0], [3.15, 0, 0], [0, 3.8, 3.2], [-2.6, 7.1, 0.3], [2.6, 7.1, 0.3]])
_SOLVE = np.linalg.pinv(HEAD - HEAD.mean(0))


@dataclass(frozen=True)
class Pose:
    """In degrees, all 0 for a face that looks upright into the camera. Five points give only a coarse estimate."""

    yaw: float  # toward the picture's right
    pitch: float  # up
    roll: float  # clockwise


def head_pose(landmarks: np.ndarray) -> Pose:
    """The rotation of HEAD whose picture comes closest to these (5, 2) points."""
    projection = (_SOLVE @ (landmarks - landmarks.mean(0))).T
    left, _, right = np.linalg.svd(projection, full_matrices=False)
    across, down = left @ right  # The nearest projection that neither shears nor stretches.
    toward = np.cross(across, down)

    roll = math.atan2(-across[1], down[1])
    yaw = math.atan2(-toward[0], toward[2])
    pitch = math.asin(np.clip(toward[1], -1, 1))
    return Pose(*map(math.degrees, (yaw, pitch, roll)))
