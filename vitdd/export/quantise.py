"""An int8 copy of a graph, and whether it is any faster."""

import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import vitdd.onnx_session  # noqa: F401  It turns telemetry off before ONNX Runtime loads.

# isort: split
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_dynamic, quantize_static


class _Samples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: dict[str, np.ndarray]) -> None:
        self.remaining = [samples]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self.remaining.pop() if self.remaining else None


def to_int8(proto: onnx.ModelProto, samples: dict[str, np.ndarray], transformer: bool) -> onnx.ModelProto:
    """A transformer's activations are scaled as it runs; a convolutional network's are fixed from the samples."""
    whitening = [node.name for node in proto.graph.node if "novelty.whiten" in node.input]
    # 7-bit weights, since CPUs without VNNI overflow on 8.
    options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8, "nodes_to_exclude": whitening}
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
            onnx.save(proto, source)
            if transformer:
                quantize_dynamic(source, result, ["MatMul"], **options)
            else:
                options |= {"op_types_to_quantize": ["Conv"], "activation_type": QuantType.QUInt8}
                quantize_static(source, result, _Samples(samples), **options)
            return onnx.load(result)
    finally:
        logging.disable(logging.NOTSET)


def milliseconds(session: Any, samples: dict[str, np.ndarray]) -> float:
    """For one frame on one core, at best."""
    one, times = {name: sample[:1] for name, sample in samples.items()}, []
    for _ in range(10):
        started = time.perf_counter()
        session.run(None, one)
        times.append(time.perf_counter() - started)
    return 1000 * min(times)
