"""A face that a detector has found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Face:
    """Positions are in the pixels of the image that it was found in."""

    box: tuple[float, float, float, float]  # x0, y0, x1, y1, inside the image
    score: float
    # The eyes, the tip of the nose and the corners of the mouth, each pair from the picture's left; if known.
    landmarks: tuple[tuple[float, float], ...] | None = None

    @property
    def size(self) -> float:
        """The box's longer side."""
        x0, y0, x1, y1 = self.box
        return max(x1 - x0, y1 - y0)

    def centre(self, image_size: tuple[int, int]) -> tuple[float, float]:
        """In shares of the image's width and height, to compare across cameras."""
        x0, y0, x1, y1 = self.box
        return (x0 + x1) / 2 / image_size[0], (y0 + y1) / 2 / image_size[1]
