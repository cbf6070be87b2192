"""Drawn cabin scenes, seen from the passenger's seat. Coordinates are on a 320x240 frame."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from vitdd.demo.people import Colour, Look, draw_head, random_colour, tint

Point = tuple[float, float]
SIZE = (320, 240)
SCALE = 2


@dataclass(frozen=True)
class Arm:
    """Where its joints are in the frame, and what the hand holds."""

    elbow: Point
    hand: Point
    holds: str = ""


@dataclass(frozen=True)
class Pose:
    """A driver's posture for one activity. The default is safe driving."""

    right: Arm = Arm((150, 182), (232, 152))  # the near arm
    left: Arm = Arm((190, 122), (240, 98))
    lean: Point = (0, 0)
    gaze: float = 4


POSES = {
    "safe": Pose(),
    "text_right": Pose(right=Arm((120, 205), (182, 190), "screen")),
    "phone_right": Pose(right=Arm((62, 160), (76, 86), "phone")),
    "text_left": Pose(left=Arm((176, 146), (200, 84), "screen")),
    "phone_left": Pose(left=Arm((186, 128), (152, 76), "phone")),
    "radio": Pose(right=Arm((188, 186), (284, 204)), lean=(16, 4)),
    "drink": Pose(right=Arm((128, 186), (142, 122), "cup")),
    "reach_behind": Pose(right=Arm((48, 150), (10, 176)), lean=(-14, 4), gaze=-4),
    "hair_makeup": Pose(right=Arm((42, 84), (86, 26), "brush")),
    "passenger": Pose(right=Arm((92, 200), (40, 214), "open hand"), lean=(-26, 26), gaze=0),
}


class Pen:
    """Draws at twice the size, for smooth edges."""

    def __init__(self, image: Image.Image) -> None:
        self.draw = ImageDraw.Draw(image)

    def polygon(self, points: list[Point], colour: Colour) -> None:
        self.draw.polygon([(SCALE * x, SCALE * y) for x, y in points], colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self.draw.circle((SCALE * centre[0], SCALE * centre[1]), SCALE * radius, colour)

    def limb(self, start: Point, end: Point, width: float, colour: Colour) -> None:
        self.draw.line([SCALE * value for value in (*start, *end)], colour, int(SCALE * width))
        for joint in (start, end):
            self.disc(joint, width / 2, colour)

    def box(self, centre: Point, width: float, height: float, colour: Colour) -> None:
        x, y = centre
        corners = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        self.draw.rounded_rectangle([SCALE * value for value in corners], 3 * SCALE, colour)


def draw_scene(look: Look, activity: str, emotion: str | None, rng: np.random.Generator) -> Image.Image:
    """One frame of a driver at this activity. An `emotion` of None hides the face."""
    image = Image.new("RGB", (SCALE * SIZE[0], SCALE * SIZE[1]), look.car)
    pen, pose = Pen(image), POSES[activity]
    _cabin(pen, look, rng)

    def near(point: Point, lean: float = 0) -> Point:
        x, y = np.array(point) + lean * np.array(pose.lean) + rng.normal(0, 2.2, 2)
        return x + look.seat, y

    neck = near((112, 112), 1)
    pen.limb(near((120, 226)), near((225, 222)), 40, tint(look.shirt, 0.35))
    _arm(pen, look, near((136, 124), 1), near(pose.left.elbow), near(pose.left.hand), pose.left.holds, 0.75)
    pen.limb((neck[0], neck[1] + 30), near((112, 205)), 66 * look.build, look.shirt)
    pen.limb((neck[0] + 26, neck[1] + 10), near((88, 222)), 7, (40, 40, 44))
    pen.limb(neck, (neck[0], neck[1] - 14), 18, tint(look.skin, 0.8))
    side = int(SCALE * 70 * look.build)
    head = draw_head(look, emotion, rng, pose.gaze).rotate(rng.uniform(-5, 5), Image.Resampling.BICUBIC)
    head = head.resize((side, side))
    image.paste(head, (int(SCALE * neck[0] - side / 2), int(SCALE * (neck[1] - 4) - side)), head)
    _arm(pen, look, near((94, 132), 1), near(pose.right.elbow), near(pose.right.hand), pose.right.holds, 1.1)
    light = rng.uniform(0.85, 1.1)
    return image.reduce(SCALE).point([min(255, int(level * light)) for level in range(256)] * 3)


def _cabin(pen: Pen, look: Look, rng: np.random.Generator) -> None:
    window = tint((200, 224, 244), rng.uniform(0.9, 1.1))
    pen.polygon([(150, 14), (252, 14), (300, 84), (150, 84)], window)
    pen.polygon([(0, 14), (46, 14), (46, 84), (0, 84)], window)
    for x in rng.uniform(165, 258, 3):
        pen.disc((x, 72), rng.uniform(6, 12), tint((110, 165, 105), rng.uniform(0.8, 1.2)))
    pen.polygon([(320, 86), (272, 104), (258, 240), (320, 240)], tint(look.car, 0.45))
    pen.box((294, 198), 34, 26, random_colour(rng, 0.3, 0.4, 0.6))
    pen.limb((66 + look.seat, 66), (70 + look.seat, 230), 48, tint(look.car, 0.6))
    pen.limb((240, 128), (276, 140), 12, (24, 24, 27))
    pen.draw.ellipse([SCALE * value for value in (222, 86, 256, 170)], outline=(20, 20, 22), width=7 * SCALE)


def _arm(pen: Pen, look: Look, shoulder: Point, elbow: Point, hand: Point, holds: str, light: float) -> None:
    skin, (x, y) = tint(look.skin, min(1, light + 0.15)), hand
    pen.limb(shoulder, elbow, 21, tint(look.shirt, light))
    pen.limb(elbow, hand, 15, skin)
    if holds in ("phone", "screen"):
        pen.box((x, y - 10), 18, 32, (12, 12, 14))
    if holds == "screen":
        pen.box((x, y - 11), 13, 24, (120, 220, 255))
    if holds == "cup":
        pen.polygon([(x - 16, y - 22), (x + 14, y - 22), (x + 9, y + 16), (x - 11, y + 16)], (245, 245, 240))
        pen.box((x - 1, y - 4), 25, 10, (205, 50, 45))
    if holds == "brush":
        pen.limb(hand, (x + 34, y - 4), 11, (230, 80, 170))
    if holds == "open hand":
        for finger in ((-16, -4), (-12, -14), (-3, -18), (7, -15)):
            pen.limb(hand, (x + finger[0], y + finger[1]), 5, skin)
    pen.disc((x + 6 * (holds == "cup"), y + 4), 9, skin)
