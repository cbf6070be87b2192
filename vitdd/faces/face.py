"""A face that a detector has found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Face:
    """Positions are in the pixels of the image that it was found in."""

    box: tuple[float, float, float, float]  # x0, y0, x1, y1, inside the image
    score: float

    def centre(self, image_size: tuple[int, int]) -> tuple[float, float]:
        """In shares of the image's width and height, to compare across cameras."""
        x0, y0, x1, y1 = self.box
        return (x0 + x1) / 2 / image_size[0], (y0 + y1) / 2 / image_size[1]
