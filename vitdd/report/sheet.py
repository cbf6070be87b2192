"""A contact sheet of face crops."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

COLUMNS, TILE, CAPTION, GAP = 10, 112, 32, 6


def contact_sheet(crops: Sequence[np.ndarray], captions: Sequence[tuple[str, str]], title: str) -> Image.Image:
    """Each crop over its two lines of caption."""
    width, height, top = TILE + GAP, TILE + CAPTION + GAP, 32
    sheet = Image.new("RGB", (COLUMNS * width + GAP, top + math.ceil(len(crops) / COLUMNS) * height), "white")
    ImageDraw.Draw(sheet).text((GAP, 7), title, "black", font_size=16)
    for number, (crop, (first, second)) in enumerate(zip(crops, captions, strict=True)):
        tile = Image.new("RGB", (TILE, TILE + CAPTION), "white")
        tile.paste(Image.fromarray(crop).resize((TILE, TILE)))
        draw = ImageDraw.Draw(tile)
        draw.text((0, TILE + 2), first, "black", font_size=13)
        draw.text((0, TILE + 18), second, "#555555", font_size=11)
        sheet.paste(tile, (GAP + number % COLUMNS * width, top + number // COLUMNS * height))
    return sheet
