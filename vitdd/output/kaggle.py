"""The State Farm competition's submission format."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from vitdd.base.errors import UserError
from vitdd.base.labels import ACTIVITIES

COLUMNS: dict[str, type] = {"img": str} | {f"c{i}": float for i in range(len(ACTIVITIES))}


def check(classes: Sequence[str], paths: Iterable[str]) -> None:
    """Refuse what Kaggle would refuse, before the work is done."""
    if tuple(classes) != ACTIVITIES:
        raise UserError("A Kaggle submission needs State Farm's ten classes. Use a model trained on them.")
    for name, count in Counter(map(os.path.basename, paths)).most_common(1):
        if count > 1:
            raise UserError(f"{count} images are named {name}, and a submission has bare names. Give only imgs/test.")


def row(path: str, probabilities: Iterable[float]) -> dict[str, Any]:
    """Every image needs a row, so one that the model did not see gets equal chances."""
    values = list(probabilities) or [1 / len(ACTIVITIES)] * len(ACTIVITIES)
    return dict(zip(COLUMNS, [os.path.basename(path), *values], strict=True))
