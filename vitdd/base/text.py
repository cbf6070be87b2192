"""Showing users' text as text."""

import re
from typing import Any

# What a terminal obeys, what XML forbids, and what reorders the letters around it.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def safe(value: Any) -> str:
    """A value as one harmless line: None is empty, a float has two decimals, a control character is `?`."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.2f}"
    return _CONTROL.sub("?", str(value))


def some(names: list[str], limit: int = 8) -> str:
    """The first few names, so that a message stays one line."""
    shown = ", ".join(map(safe, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
