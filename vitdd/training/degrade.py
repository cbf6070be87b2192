"""Making well-lit portraits look like faces at the wheel: turned away, dim and small."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vitdd.training.augment import per_frame
from vitdd.training.config import FaceAugment
from vitdd.training.examples import upload

CHOICES = ("turn", "yaw", "backdrop", "dim", "light", "tint", "small", "scale", "noise")
MAX_YAW = np.deg2rad(70)
# How many pixels a small face has across.
SMALL_SIDES = (20, 28, 40, 56)


def degrade(faces: Tensor, draws: np.ndarray, config: FaceAugment) -> Tensor:
    """(B, 3, S, S) in 0..255, and the same again. `draws` has a field for each of CHOICES."""
    yaw = np.where(draws["turn"] < config.turn, MAX_YAW * (2 * draws["yaw"] - 1), 0)
    faces = _dimmed(faces, draws["dim"] < config.dim, draws)
    faces = _turned(faces, yaw.astype(np.float32), draws["backdrop"])
    faces = _shrunk(faces, draws["small"] < config.small, draws["scale"]).clamp(0, 255)
    return faces.contiguous(memory_format=torch.channels_last)


def _turned(faces: Tensor, yaw: np.ndarray, backdrop: np.ndarray) -> Tensor:
    """The face is wrapped on a cylinder, which turns. Its middle stays in the middle, as in an aligned crop."""
    side, angle = faces.shape[-1], per_frame(yaw, faces)[:, 0]  # (B, 1, 1)
    steps = (torch.arange(side, device=faces.device) + 0.5) * 2 / side - 1
    seen = steps.view(1, 1, -1) + angle.sin()
    x = (seen.clamp(-1, 1).asin() - angle).clamp(-torch.pi / 2, torch.pi / 2).sin()
    grid = torch.stack(torch.broadcast_tensors(x, steps.view(1, -1, 1)), -1)
    turned = F.grid_sample(faces, grid, "bilinear", "border", align_corners=False)
    # Past the head's edge lies the cabin or, far brighter than the face, a window. A flat grey stands in.
    return torch.where(seen.abs()[:, None] <= 1, turned, per_frame((400 * backdrop).clip(0, 255), faces))


def _shrunk(faces: Tensor, chosen: np.ndarray, scale: np.ndarray) -> Tensor:
    for number, side in enumerate(SMALL_SIDES):
        rows = np.flatnonzero(chosen & (np.floor(scale * len(SMALL_SIDES)) == number))
        if len(rows) and side < faces.shape[-1]:
            index = upload(torch.from_numpy(rows), faces.device)
            small = F.interpolate(faces[index], (side, side), mode="area")
            faces[index] = F.interpolate(small, faces.shape[-2:], mode="bicubic")
    return faces


def _dimmed(faces: Tensor, chosen: np.ndarray, draws: np.ndarray) -> Tensor:
    """Less light, with the colour cast and the noise that a camera then adds."""
    light = per_frame(1 - chosen * (0.15 + 0.6 * draws["light"]), faces)
    tint = per_frame(chosen * (0.4 * draws["tint"] - 0.2), faces)
    cast = torch.cat([1 - tint, torch.ones_like(tint), 1 + tint], 1)
    # Each face's noise comes from its own draw, so that it is the same however the batch is divided.
    seeds = (draws["noise"] * 2**24).astype(int)
    noise = np.stack([np.random.default_rng(seed).standard_normal(faces.shape[2:], np.float32) for seed in seeds])
    noise *= (4 * draws["noise"] * chosen)[:, None, None]
    return (faces * light * cast + upload(torch.from_numpy(noise[:, None]), faces.device)).clamp(0, 255)
