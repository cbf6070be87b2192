"""Options that several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from vitdd.runtime.alerts import policy

if TYPE_CHECKING:
    from vitdd import Predictor
    from vitdd.ingest.config import Ingest

Model = Annotated[Path | None, Option(help="An exported model. Default: artifacts/models/edge.onnx.", metavar="FILE")]
Emotion = Annotated[
    bool, Option("--emotion", help="Also output emotion, with vitdd.onnx. The EU restricts inferring it at work.")
]
Gpu = Annotated[bool, Option("--gpu", help="Run on CUDA, if ONNX Runtime can.")]
LabelOrder = Annotated[
    Literal["affectnet", "fer2013"] | None, Option(help="The order of emotion folders numbered from 0.")
]
Camera = Annotated[int | None, Option(min=1, max=2, help="AUC v2: which camera.")]
AucSplit = Annotated[Literal["official", "corrected"] | None, Option(help="AUC v2: which test split.")]
LabelFps = Annotated[
    float | None, Option(min=0.01, max=1000, help="Label Studio video: the project's frameRate.", metavar="N")
]
Classes = Annotated[str | None, Option(help="Classes that count. Default: all but safe.", metavar="A,B,...")]
Sensitivity = Annotated[
    policy.Sensitivity, Option(help="Higher catches more distractions, and raises more false alerts.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file that this command did not write.")]


def reading(config: Ingest, **given: Any) -> Ingest:
    """How to read a data set: as in params.yaml, apart from the options that were given."""
    return replace(config, **{name: value for name, value in given.items() if value is not None})


def counted(classes: str | None) -> list[str] | None:
    """The names in `--classes`."""
    return None if classes is None else [name.strip() for name in classes.split(",")]


def open_predictor(model: Path | None, emotion: bool = False, gpu: bool = False) -> Predictor:
    """The predictor that these options ask for. It says so if the workspace has moved on since the model was built."""
    from vitdd.runtime.predictor import Predictor
    from vitdd.workspace.staleness import warn_if_stale

    predictor = Predictor(model, emotion, gpu)
    warn_if_stale(predictor.path)
    return predictor
