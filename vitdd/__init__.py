"""Driver-distraction detection with ViT-DD."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vitdd.base.errors import UserError
    from vitdd.runtime.alerts.events import Alert, Event
    from vitdd.runtime.alerts.policy import Policy
    from vitdd.runtime.monitor import Monitor
    from vitdd.runtime.predictor import Prediction, Predictor

__all__ = ["Alert", "Event", "Monitor", "Policy", "Prediction", "Predictor", "UserError"]
_HOMES = {
    "Alert": "vitdd.runtime.alerts.events",
    "Event": "vitdd.runtime.alerts.events",
    "Monitor": "vitdd.runtime.monitor",
    "Policy": "vitdd.runtime.alerts.policy",
    "Prediction": "vitdd.runtime.predictor",
    "Predictor": "vitdd.runtime.predictor",
    "UserError": "vitdd.base.errors",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a stage or `vitdd --help` does not pay for ONNX Runtime.
    if name not in __all__:
        raise AttributeError(f"module 'vitdd' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
