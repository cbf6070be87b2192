"""Writing files whole or not at all, and the version that stored files carry."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vitdd.errors import UserError

FORMAT_VERSION = 1


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def stamp(info: dict[str, Any]) -> dict[str, str]:
    """Metadata for a Parquet, safetensors or ONNX file."""
    return {"vitdd": json.dumps({**info, "format_version": FORMAT_VERSION})}


def unstamp(metadata: dict[str, str] | None, path: Path) -> dict[str, Any]:
    if not metadata or "vitdd" not in metadata:
        raise UserError(f"{path} was not written by vitdd. Give a file that `dvc repro` built.")
    info: dict[str, Any] = json.loads(metadata["vitdd"])
    if (version := info.pop("format_version")) > FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}, newer than this vitdd reads. Upgrade vitdd.")
    return info


def require(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path, or build it with `dvc repro` or `dvc pull`.")
    return path
