"""How a model looks at a whole frame, in evaluation and in the exported file alike."""

from torch import Tensor

from vitdd.models.base import Model, Outputs


def whole_frame(model: Model, frame: Tensor, face: Tensor | None) -> Outputs:
    """A model trained on crops averages over windows that cover the frame, so that no edge goes unseen."""
    width, window = model.spec.frame_size[1], model.spec.input_size[1]
    if window == width:
        outputs: Outputs = model(frame, face)
        return outputs
    count = -(-width // window)
    starts = [round(i * (width - window) / (count - 1)) for i in range(count)]
    views = [model(frame[..., start : start + window], face) for start in starts]
    return {name: sum(view[name] for view in views) / count for name in views[0]}
