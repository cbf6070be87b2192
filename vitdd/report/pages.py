"""Self-contained HTML pages. Templates escape every value."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image, ImageOps

from vitdd.files import write_text


def embed(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def data_uri(image: Image.Image, side: int) -> str:
    file = io.BytesIO()
    (ImageOps.contain(image, (side, side)) if max(image.size) > side else image).save(file, "jpeg", quality=82)
    return embed(file.getvalue(), "jpeg")


def write_page(path: Path, template: str, **values: Any) -> None:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["score"] = lambda value: "" if value is None else f"{value:.3f}"
    environment.filters["percent"] = lambda value: "" if value is None else f"{value:.0%}"
    environment.filters["clock"] = lambda seconds: "{:.0f}:{:04.1f}".format(*divmod(round(seconds, 1), 60))
    write_text(path, environment.get_template(template).render(**values))
