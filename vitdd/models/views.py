"""How a model looks at a whole frame, in evaluation and in the exported file alike."""

from torch import Tensor

from vitdd.labels import mirrored
from vitdd.models.base import Model, Outputs, Spec


def window_starts(spec: Spec) -> list[int]:
    """A model trained on crops sees windows that cover the frame, so that no edge goes unseen."""
    width, window = spec.frame_size[1], spec.input_size[1]
    count = -(-width // window)
    return [round(i * (width - window) / max(1, count - 1)) for i in range(count)]


def whole_frame(model: Model, frame: Tensor, face: Tensor | None) -> Outputs:
    window = model.spec.input_size[1]
    views: list[Outputs] = [model(frame[..., start : start + window], face) for start in window_starts(model.spec)]
    first, *rest = views
    return {name: sum((view[name] for view in rest), first[name]) / len(views) for name in first} if rest else first


def predict(model: Model, frame: Tensor, face: Tensor | None) -> Outputs:
    outputs = whole_frame(model, frame, face)
    if not model.spec.mirror_average:
        return outputs
    other = whole_frame(model, frame.flip(3), None if face is None else face.flip(3))
    other["logits"] = other["logits"][:, mirrored(model.spec.classes)]
    return {name: (outputs[name] + other[name]) / 2 for name in outputs}
