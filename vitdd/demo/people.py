"""Drawn people: their looks, and their faces with each expression."""

import colorsys
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

Colour = tuple[int, int, int]

# Per emotion: brow height, brow tilt, eye opening, mouth curve, mouth opening, mouth skew.
EXPRESSIONS = {
    "neutral": (0, 0, 4, 0, 0, 0),
    "happy": (1, 0, 3, 9, 6, 0),
    "sad": (0, 5, 3, -8, 0, 0),
    "surprise": (6, 0, 7, 0, 15, 0),
    "fear": (3, 5, 7, -5, 7, 0),
    "disgust": (-1, -2, 2, -3, 3, 6),
    "anger": (-2, -6, 4, -3, 0, 0),
}
HEAD = 128


def tint(colour: Colour, factor: float) -> Colour:
    """Darker below 1, lighter above."""
    red, green, blue = (min(255, int(channel * factor)) for channel in colour)
    return red, green, blue


def random_colour(rng: np.random.Generator, saturation: float, low: float, high: float) -> Colour:
    """Of any hue, with a brightness between `low` and `high`."""
    red, green, blue = colorsys.hsv_to_rgb(rng.random(), saturation, rng.uniform(low, high))
    return int(255 * red), int(255 * green), int(255 * blue)


@dataclass(frozen=True)
class Look:
    """What stays the same in all of one driver's frames."""

    skin: Colour
    hair: Colour
    shirt: Colour
    car: Colour
    long_hair: bool
    build: float
    seat: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> Look:
        hairs = [(35, 28, 25), (90, 58, 35), (190, 150, 80), (150, 70, 35), (160, 160, 165)]
        return cls(
            skin=tint((245, 200, 168), rng.uniform(0.55, 1.02)),
            hair=hairs[rng.integers(len(hairs))],
            shirt=random_colour(rng, rng.uniform(0.3, 0.7), 0.5, 0.85),
            car=random_colour(rng, 0.12, 0.3, 0.42),
            long_hair=bool(rng.random() < 0.5),
            build=rng.uniform(0.92, 1.1),
            seat=rng.uniform(-7, 7),
        )


def draw_head(look: Look, emotion: str | None, rng: np.random.Generator, gaze: float = 0) -> Image.Image:
    """A head on a clear square. Without an emotion it is turned away. `gaze` moves the pupils."""
    head = Image.new("RGBA", (HEAD, HEAD), (*look.hair, 0))
    draw = ImageDraw.Draw(head)
    draw.rounded_rectangle((14, 2, 114, 122 if look.long_hair else 76), 44, look.hair)
    if emotion is None:
        draw.ellipse((20, 10, 108, 120), look.hair)
        draw.ellipse((96, 58, 110, 82), look.skin)
        return head

    # The cascade looks for light cheeks between soft shadows, so those come first and are blurred.
    skin = Image.new("RGB", head.size, look.skin)
    shade = ImageDraw.Draw(skin)
    for x in (45, 83):
        shade.ellipse((x - 15, 46, x + 15, 65), tint(look.skin, 0.55))
        shade.ellipse((x - 13, 68, x + 13, 86), tint(look.skin, 1.1))
    shade.rectangle((60, 40, 68, 78), tint(look.skin, 1.12))
    shade.ellipse((53, 78, 75, 87), tint(look.skin, 0.55))
    shade.ellipse((47, 94, 81, 106), tint(look.skin, 0.75))
    mask = Image.new("L", head.size)
    ImageDraw.Draw(mask).ellipse((21, 17, 107, 125), 255)
    head.paste(skin.filter(ImageFilter.GaussianBlur(3.5)), mask=mask)

    height, tilt, eye, curve, gape, skew = np.array(EXPRESSIONS[emotion]) * rng.uniform(0.85, 1.15, 6)
    for x, inward in ((45, 1), (83, -1)):
        draw.line((x - 12 * inward, 45 - height + tilt / 2, x + 11 * inward, 45 - height - tilt), (45, 32, 28), 4)
        draw.ellipse((x - 9, 57 - eye, x + 9, 57 + eye), (225, 222, 218))
        draw.ellipse((x - 5 + gaze, 57 - min(eye, 5), x + 5 + gaze, 57 + min(eye, 5)), (35, 28, 25))
    across = np.linspace(-1, 1, 13)
    middle = 99 + curve * (0.5 - across**2) + skew * across
    half = 1.5 + gape / 2 * np.sqrt(1 - across**2)
    xs = 64 + across * (10 if emotion == "surprise" else 18)
    outline = [*zip(xs, middle - half, strict=True), *zip(xs[::-1], (middle + half)[::-1], strict=True)]
    draw.polygon(outline, (95, 30, 35))
    return head


def draw_portrait(emotion: str, rng: np.random.Generator) -> Image.Image:
    """A stranger's face, framed and blurred about as the detector's crops are."""
    look = Look.random(rng)
    head = draw_head(look, emotion, rng, rng.uniform(-4, 4)).rotate(rng.uniform(-7, 7), Image.Resampling.BICUBIC)
    picture = Image.new("RGB", head.size, look.car)
    picture.paste(head, mask=head)
    half, (x, y), side = rng.uniform(48, 60), rng.uniform(-3, 3, 2), int(rng.integers(40, 64))
    return picture.resize((side, side), box=(64 + x - half, 65 + y - half, 64 + x + half, 65 + y + half))
