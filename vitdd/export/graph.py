"""From a trained model to an ONNX graph: uint8 RGB in, calibrated probabilities out."""

import logging
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from vitdd.base.errors import UserError
from vitdd.base.onnx_session import create_session
from vitdd.export.novelty import Novelty, WithScene
from vitdd.models.base import Model
from vitdd.models.views import predict
from vitdd.training.examples import as_input

PARITY = 1e-3


class Deployed(nn.Module):
    """Takes `frame` and maybe `face`, (B, H, W, 3) uint8; returns the tensors in `output_names`."""

    def __init__(self, model: Model, temperature: float, novelty: Novelty) -> None:
        super().__init__()
        self.model, self.temperature, self.novelty = WithScene(model), temperature, novelty
        self.output_names = ["probabilities", "novelty"]
        if model.spec.emotions:
            self.output_names.append("emotion")

    def forward(self, frame: Tensor, face: Tensor | None = None) -> list[Tensor]:
        outputs = predict(self.model, as_input(frame), None if face is None else as_input(face))
        results = [(outputs["logits"] / self.temperature).softmax(1), self.novelty(outputs["scene"])]
        return results + ([outputs["emotion"].softmax(1)] if "emotion" in outputs else [])


def to_onnx(deployed: Deployed, samples: dict[str, Tensor]) -> tuple[onnx.ModelProto, Any, float]:
    """The graph, a session for it, and how far its outputs are from torch's on the samples."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            deployed.eval(),
            tuple(sample[:2] for sample in samples.values()),
            input_names=list(samples),
            output_names=deployed.output_names,
            dynamic_shapes=[{0: "batch"}] * len(samples),
            opset_version=20,
            verbose=False,
        )
    proto: onnx.ModelProto = program.model_proto
    # The exporter notes each node's stack trace, with this machine's paths.
    for part in (proto.graph, *proto.graph.node, *proto.graph.input, *proto.graph.output, *proto.graph.initializer):
        del part.metadata_props[:]
    del proto.graph.value_info[:]

    session = create_session(proto.SerializeToString())
    actual = session.run(None, {name: x.numpy() for name, x in samples.items()})
    with torch.no_grad():
        expected = [output.numpy() for output in deployed(*samples.values())]
    gap = float(np.max([(abs(a - b) / abs(b).clip(1)).max() for a, b in zip(actual, expected, strict=True)]))
    if not gap <= PARITY:
        backbone = deployed.model.spec.backbone
        raise UserError(f"The ONNX graph of {backbone} differs from torch by {gap:.2g}. Choose another backbone.")
    return proto, session, gap
