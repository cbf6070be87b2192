"""Ranges for settings. They are plain dataclass metadata, which `workspace/params.py` enforces."""

from dataclasses import field
from typing import Any


def at_least(low: float) -> Any:
    """A field of `low` or more."""
    return field(metadata={"ge": low})


def between(low: float, high: float) -> Any:
    """A field from `low` to `high`, both included."""
    return field(metadata={"ge": low, "le": high})


def rate() -> Any:
    """A field above 0 and at most 1."""
    return field(metadata={"gt": 0, "le": 1})


def positive() -> Any:
    """A field above 0."""
    return field(metadata={"gt": 0})
