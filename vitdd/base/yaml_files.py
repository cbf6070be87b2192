"""Reading YAML that people edit."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from vitdd.base.errors import UserError

MAX_VALUES = 100_000
MAX_DEPTH = 50


def read_yaml(path: Path, yaml: YAML | None = None) -> Any:
    """The file's content. Pass a round-trip `yaml` to keep comments."""
    yaml = yaml or YAML(typ="safe", pure=True)
    try:
        content = yaml.load(path.read_text(encoding="utf-8-sig"))
        _check_extent(content)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        problem = getattr(error, "problem", error)
        raise UserError(f"{path} line {line} is not valid YAML: {problem}. Repair it.") from None
    except RecursionError:
        raise UserError(
            f"{path} is nested too deeply, or has an anchor that refers to itself or repeats too much. Simplify it."
        ) from None
    except (ValueError, TypeError, KeyError) as error:  # ruamel.yaml's, for such values as the date 2027-13-45.
        raise UserError(f"{path} holds a value that YAML cannot read ({error}). Put it in quotes.") from None
    return content


def _check_extent(content: Any) -> None:
    """Anchors let a few lines stand for endless values, on which later steps would hang."""
    level, count = [content], 0
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                below += value.values()
            elif isinstance(value, list | tuple):
                below += value
            if count + len(below) > MAX_VALUES:
                raise RecursionError
        if not below:
            return
        level, count = below, count + len(below)
    raise RecursionError


def value_at(content: Any, key: str) -> Any:
    """The value of a dotted key, or None if there is none."""
    for part in key.split("."):
        content = content.get(part) if isinstance(content, dict) else None
    return content
