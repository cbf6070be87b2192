"""The paper's figure: attention over frame and face, layer by layer."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from vitdd.report.attention import Maps

HEIGHT = 240


def overlay(picture: Image.Image, face: np.ndarray | None, maps: Maps, index: int | None) -> Image.Image:
    """The frame with the face beside it, on one colour scale. Without `index`, the bare inputs."""
    frame = ImageOps.contain(picture, (2 * HEIGHT, HEIGHT))
    parts = [(frame, maps.frame)]
    if face is not None and maps.face is not None:
        parts.append((Image.fromarray(face).resize((HEIGHT * 2 // 5,) * 2), maps.face))
    canvas = Image.new("RGB", (sum(image.width + 4 for image, _ in parts) - 4, frame.height), "white")
    left = 0
    for image, weights in parts:
        if index is not None:
            every = np.concatenate([each[index].ravel() for _, each in parts])
            # A few patches can take most of the attention, and would hide the rest.
            low, high = every.min(), np.quantile(every, 0.99)
            scaled = (weights[index] - low) / (high - low + np.float32(1e-12))
            heat = np.asarray(Image.fromarray(scaled).resize(image.size)).clip(0, 1)
            colours = Image.fromarray(colormaps["inferno"](heat, bytes=True)[..., :3])
            image = Image.blend(image.convert("L").convert("RGB"), colours, 0.6)
        canvas.paste(image, (left, 0))
        left += image.width + 4
    return canvas


def attention_figure(picture: Image.Image, face: np.ndarray | None, maps: Maps, title: str) -> Figure:
    """A panel for the inputs, one for each layer, and one for the rollout."""
    layers = len(maps.frame) - 1
    panels: list[tuple[str, int | None]] = [
        ("Input", None),
        *((f"Layer {i + 1}", i) for i in range(layers)),
        ("Rollout", layers),
    ]
    columns = 5
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(12, 0.4 + 1.65 * rows), layout="constrained")
    figure.suptitle(f"Attention of the activity token: {title}")
    for number, (name, index) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.imshow(overlay(picture, face, maps, index))
        axes.set_title(name, fontsize=10)
        axes.axis("off")
    return figure
