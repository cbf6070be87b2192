"""Settings for the drawn demo."""

from dataclasses import dataclass
from typing import Literal

from vitdd.base.bounds import at_least


@dataclass(frozen=True, kw_only=True)
class Demo:
    """The `demo` section."""

    sets: list[Literal["drawn"]]
    drivers: int = at_least(3)
    frames_per_class: int = at_least(1)
    faces_per_emotion: int = at_least(2)
    seed: int = at_least(0)
