"""Settings for export. params.yaml explains each one."""

from dataclasses import dataclass

from vitdd.base.bounds import between


@dataclass(frozen=True, kw_only=True)
class Export:
    """The `export` section."""

    int8_max_loss: float | None = between(0, 1)
    unfamiliar_margin: float = between(1, 100)
