"""Writing each frame's verdict on it."""

from PIL import Image, ImageDraw

from vitdd.runtime.alerts.events import Event
from vitdd.runtime.predictor import Prediction

GREEN, GREY, AMBER, RED = "#1b7f4b", "#555b66", "#a86400", "#c62828"


def banner(image: Image.Image, prediction: Prediction, ongoing: list[Event], counted: list[str]) -> Image.Image:
    """A copy of the frame with its verdict along the bottom."""
    text, colour = prediction.status, GREY
    if prediction.activity:
        text = f"{prediction.activity} {prediction.confidence:.0%}"
        colour = AMBER if prediction.activity in counted else GREEN
    if level := max((event.level for event in ongoing), default=0):
        text, colour = f"ALERT {level}   {text}", RED
    image, height = image.copy(), max(16, image.height // 12)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, image.height - height, image.width, image.height), colour)
    draw.text((height / 3, image.height - height / 2), text, "white", anchor="lm", font_size=0.65 * height)
    return image
