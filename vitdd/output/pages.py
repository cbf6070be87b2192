"""Self-contained HTML pages. Templates escape every value."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image, ImageOps

from vitdd.base.files import write_text


def embed(data: bytes, kind: str) -> str:
    """A picture file as a URL that holds it."""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def data_uri(image: Image.Image, side: int) -> str:
    """As `embed`, for an image, shrunk to at most `side`."""
    if max(image.size) > side:
        image = ImageOps.contain(image, (side, side))
    file = io.BytesIO()
    image.save(file, "jpeg", quality=82)
    return embed(file.getvalue(), "jpeg")


def write_page(path: Path, template: Path, **values: Any) -> None:
    """The template may extend `base.html`."""
    loader = FileSystemLoader([template.parent, Path(__file__).with_name("templates")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["score"] = lambda value: "" if value is None else f"{value:.3f}"
    environment.filters["percent"] = lambda value: "" if value is None else f"{value:.0%}"
    environment.filters["clock"] = lambda seconds: "{:.0f}:{:04.1f}".format(*divmod(round(seconds, 1), 60))
    write_text(path, environment.get_template(template.name).render(**values))
