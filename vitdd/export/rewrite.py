"""The same convolutional network, in operators that ONNX Runtime has in int8."""

import copy
import math
from collections import Counter

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

# With y = x / ROOT, hard swish is y * clip(y + 3 / ROOT, 0, ROOT), which needs no division.
ROOT = math.sqrt(6)
CONSTANTS = {"gate.shift": 3 / ROOT, "gate.low": 0, "gate.high": ROOT}


def for_int8(source: onnx.ModelProto, first: str, last: str) -> onnx.ModelProto:
    """A copy, changed between the nodes of these names. Each hard swish and mean would go to floats and back."""
    proto = copy.deepcopy(source)
    graph = proto.graph
    weights = {tensor.name: copy.deepcopy(tensor) for tensor in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}
    uses = Counter(name for node in graph.node for name in node.input)

    def own_weights(node: NodeProto) -> list[onnx.TensorProto]:
        """Of the convolution before it, if nothing else depends on them."""
        before = makers[node.input[0]]
        is_own = before.op_type == "Conv" and all(uses[name] == 1 for name in (*before.input[1:], *before.output))
        return [weights[name] for name in before.input[1:]] if is_own and set(before.input[1:]) <= set(weights) else []

    nodes, inside = [], False
    for node in graph.node:
        inside = (inside or node.name == first) and node.name != last
        if inside and node.op_type == "HardSwish" and (tensors := own_weights(node)):
            for tensor in tensors:
                tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) / ROOT, tensor.name))
            nodes += _gated(node)
        elif inside and _is_mean_of_picture(node, weights):
            nodes.append(helper.make_node("GlobalAveragePool", node.input[:1], node.output, node.name))
        else:
            nodes.append(copy.deepcopy(node))
    del graph.node[:]
    graph.node.extend(nodes)
    weights |= {name: numpy_helper.from_array(np.array(x, np.float32), name) for name, x in CONSTANTS.items()}
    used = {name for node in nodes for name in node.input}
    del graph.initializer[:]
    graph.initializer.extend(tensor for name, tensor in weights.items() if name in used)
    return proto


def _gated(swish: NodeProto) -> list[NodeProto]:
    (value,), shifted, gate = swish.input, f"{swish.name}.shifted", f"{swish.name}.gate"
    return [
        helper.make_node("Add", [value, "gate.shift"], [shifted], shifted),
        helper.make_node("Clip", [shifted, "gate.low", "gate.high"], [gate], gate),
        helper.make_node("Mul", [value, gate], swish.output, swish.name),
    ]


def _is_mean_of_picture(node: NodeProto, weights: dict[str, onnx.TensorProto]) -> bool:
    if node.op_type != "ReduceMean" or node.input[-1] not in weights:
        return False
    axes = sorted(numpy_helper.to_array(weights[node.input[-1]]).tolist())
    return axes in ([2, 3], [-2, -1]) and helper.get_node_attr_value(node, "keepdims") == 1
