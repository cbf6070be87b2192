"""Augmentation of whole batches on the training device.

Every random choice comes from `draws`, a row of uniform numbers for each frame. A frame therefore
comes out the same however its batch is divided among processes and micro-batches.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vitdd.training.config import Augment
from vitdd.training.examples import as_input, upload

GEOMETRY = ("splice", "partner", "cut", "mirror", "zoom", "angle", "x", "y", "crop")
COLOUR = ("brightness", "contrast", "saturation", "three", "blur")
GREY, SOLARISE, BLUR, UNCHANGED = range(4)


def draw(rng: np.random.Generator, count: int, choices: tuple[str, ...] = GEOMETRY + COLOUR) -> np.ndarray:
    """A record of uniform numbers for each frame, with a field for each choice."""
    fields = [(name, np.float32) for name in choices]
    return rng.random((count, len(fields)), np.float32).view(fields)[:, 0]


def per_frame(values: np.ndarray, like: Tensor) -> Tensor:
    """One value for each frame, as (B, 1, 1, 1) on the device of `like`."""
    return upload(torch.from_numpy(np.ascontiguousarray(values)), like.device).view(-1, 1, 1, 1)


def splice(frames: Tensor, partners: Tensor, draws: np.ndarray) -> Tensor:
    """Take each (B, H, W, 3) frame's right part from its partner, so that no one look explains a label."""
    width = frames.shape[2]
    columns = torch.arange(width, device=frames.device).view(1, 1, -1, 1)
    return torch.where(columns < per_frame(width * (0.35 + 0.3 * draws["cut"]), frames), frames, partners)


def warp(frames: Tensor, draws: np.ndarray, mirror: np.ndarray, config: Augment, crop_width: int | None) -> Tensor:
    """Crop, zoom, rotate, shift and mirror in one resampling. Returns (B, 3, H, crop width) floats."""
    count, height, width, _ = frames.shape
    out = crop_width or width
    zoom = config.zoom_min + draws["zoom"] * (config.zoom_max - config.zoom_min)
    angle = np.deg2rad(config.rotate * (2 * draws["angle"] - 1))
    cos, sin, side = np.cos(angle) / zoom, np.sin(angle) / zoom, np.where(mirror, -1, 1)
    x = 2 * config.shift * (2 * draws["x"] - 1) + (1 - out / width) * (2 * draws["crop"] - 1)
    y = 2 * config.shift * (2 * draws["y"] - 1)
    # The grid runs from -1 to 1 on both axes, so rotation needs the aspect ratio.
    theta = np.stack([side * cos * out / width, -sin * height / width, x, side * sin * out / height, cos, y], 1)
    matrix = upload(torch.from_numpy(theta.astype(np.float32)).view(-1, 2, 3), frames.device)
    grid = F.affine_grid(matrix, [count, 3, height, out], align_corners=False)
    # Bilinear sampling would blur away detail that the small stored frames cannot spare.
    return F.grid_sample(as_input(frames), grid, "bicubic", "reflection", align_corners=False)


def recolour(images: Tensor, draws: np.ndarray, config: Augment) -> Tensor:
    """3-Augment (one of grey, solarise and blur), then colour jitter. Changes `images` in place."""
    choice = np.full(len(draws), UNCHANGED)
    if config.three_augment:  # A draw above that chance gives UNCHANGED or more.
        choice = np.floor(3 * draws["three"] / config.three_augment)
    for kind in (SOLARISE, BLUR):
        if len(rows := np.flatnonzero(choice == kind)):
            index = upload(torch.from_numpy(rows), images.device)
            chosen = images[index]
            if kind == SOLARISE:
                images[index] = torch.minimum(chosen, 255 - chosen)
            else:
                images[index] = _blur(chosen, draws["blur"][rows])

    brightness, contrast, saturation = (
        1 + config.jitter * (2 * draws[name] - 1) for name in ("brightness", "contrast", "saturation")
    )
    saturation = np.where(choice == GREY, np.float32(0), saturation)
    # The three jitters are linear, so they fold into one pass over the image.
    grey = 0.299 * images[:, :1] + 0.587 * images[:, 1:2] + 0.114 * images[:, 2:]
    offset = grey.mean((2, 3), keepdim=True) * per_frame(brightness * (1 - contrast), images)
    offset = grey * per_frame(brightness * contrast * (1 - saturation), images) + offset
    images = images.mul_(per_frame(brightness * contrast * saturation, images)).add_(offset).clamp_(0, 255)
    return images.contiguous(memory_format=torch.channels_last)


def _blur(images: Tensor, strength: np.ndarray) -> Tensor:
    _, _, height, width = images.shape
    sigma = (0.1 + 1.9 * strength) * height / 224  # 3-Augment's range is for 224 pixels.
    taps = np.exp(-0.5 * (np.arange(-3, 4, dtype=np.float32)[:, None] / sigma) ** 2)
    weights = [per_frame(tap, images) for tap in taps / taps.sum(0)]
    padded = F.pad(images, (3, 3, 3, 3), mode="replicate")
    across = torch.stack([w * padded[..., i : i + width] for i, w in enumerate(weights)]).sum(0)
    return torch.stack([w * across[:, :, i : i + height] for i, w in enumerate(weights)]).sum(0)
