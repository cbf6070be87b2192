"""Ranges for settings. They are plain dataclass metadata, which `vitdd.params` enforces."""

from dataclasses import field
from typing import Any


def at_least(low: float) -> Any:
    return field(metadata={"ge": low})


def between(low: float, high: float) -> Any:
    return field(metadata={"ge": low, "le": high})


def rate() -> Any:
    return field(metadata={"gt": 0, "le": 1})
