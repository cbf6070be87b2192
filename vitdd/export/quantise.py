"""An int8 copy of a graph."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx

import vitdd.base.onnx_session  # noqa: F401  It turns telemetry off before ONNX Runtime loads.

# isort: split
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_dynamic, quantize_static

from vitdd.export.rewrite import for_int8
from vitdd.models.base import Model, has_depthwise_convolutions, is_transformer
from vitdd.models.classifier import SCRATCH

# Whatever lies between two convolutions must be int8 too, or converting there and back takes all that was gained.
BODY = ("Conv", "Relu", "Clip", "Add", "Mul", "HardSwish", "HardSigmoid", "MaxPool", "GlobalAveragePool")
# A MobileNet's first block has so few channels that rounding there costs more than in all the rest.
FIRST_BLOCK = 3


class _Samples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: dict[str, np.ndarray]) -> None:
        self.remaining = [{"frame": frame[None]} for frame in samples["frame"]]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self.remaining.pop() if self.remaining else None


def _ends(proto: onnx.ModelProto, model: Model) -> tuple[str, str]:
    """The names of the first and the last convolution that become int8."""
    names = [node.name for node in proto.graph.node if node.op_type == "Conv"]
    return names[FIRST_BLOCK if has_depthwise_convolutions(model) else 0], names[-1]


def _body(proto: onnx.ModelProto, first: str, last: str) -> list[str]:
    """The names of a convolutional network's nodes, without those that prepare its input or read its features."""
    names = [node.name for node in proto.graph.node if node.op_type in BODY]
    return names[names.index(first) : names.index(last) + 1]


def _is_transformer(model: Model) -> bool:
    return model.spec.kind == "vitdd" or (model.spec.backbone != SCRATCH and is_transformer(model.spec.backbone))


def to_int8(proto: onnx.ModelProto, samples: dict[str, np.ndarray], model: Model) -> onnx.ModelProto:
    """A transformer's activations are scaled as it runs; a convolutional network's are fixed from the samples."""
    whitening = [node.name for node in proto.graph.node if "novelty.whiten" in node.input]
    # 7-bit weights, since CPUs without VNNI overflow on 8.
    options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8, "nodes_to_exclude": whitening}
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
            if _is_transformer(model):
                onnx.save(proto, source)
                quantize_dynamic(source, result, ["MatMul"], **options)
            else:
                ends = _ends(proto, model)
                onnx.save(proto := for_int8(proto, *ends), source)
                options |= {"nodes_to_quantize": _body(proto, *ends), "activation_type": QuantType.QUInt8}
                # A range is the mean of each sample's, so that one extreme value does not coarsen it.
                options["extra_options"] = {"CalibMovingAverage": True}
                quantize_static(source, result, _Samples(samples), **options)
            return onnx.load(result)
    finally:
        logging.disable(logging.NOTSET)
