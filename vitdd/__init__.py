"""Driver-distraction detection with ViT-DD."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vitdd.errors import UserError
    from vitdd.runtime.predictor import Prediction, Predictor

__all__ = ["Prediction", "Predictor", "UserError"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a stage or `vitdd --help` does not pay for ONNX Runtime.
    if name not in __all__:
        raise AttributeError(f"module 'vitdd' has no attribute {name!r}")
    from vitdd.runtime import predictor

    return getattr(predictor, name)
