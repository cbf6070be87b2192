from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from vitdd.base.onnx_session import create_session
from vitdd.export import export
from vitdd.export.graph import Deployed, to_onnx
from vitdd.export.novelty import Novelty, WithScene
from vitdd.export.quantise import to_int8
from vitdd.export.rewrite import for_int8
from vitdd.models.base import Spec
from vitdd.models.weights import build
from vitdd.training.examples import as_input


def test_a_mobile_network_runs_its_body_in_int8_and_keeps_its_answers(tmp_path):
    torch.manual_seed(0)
    frames = torch.randint(0, 255, (16, 1, 1, 3), dtype=torch.uint8).expand(-1, 48, 64, -1).contiguous()
    model = build(Spec("classifier", "mobilenetv3_small_050", ["a", "b", "c"], [48, 64]), False)
    with torch.no_grad():
        for _ in range(30):  # Batch norm learns their statistics.
            scenes = WithScene(model)(as_input(frames))["scene"].numpy()
    proto, session, _ = to_onnx(Deployed(model, 1, Novelty(scenes, np.arange(16) % 2)), {"frame": frames})

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "as_run.onnx")
    small = to_int8(proto, {"frame": frames.numpy()}, model).SerializeToString()
    small = onnxruntime.InferenceSession(small, options, providers=["CPUExecutionProvider"])
    as_run = [node.op_type for node in onnx.load(tmp_path / "as_run.onnx").graph.node]
    assert {"QLinearConv", "QLinearAdd", "QLinearGlobalAveragePool"} <= set(as_run)
    # Only the gates of squeeze-and-excite, which have one value for a channel, and the two ends are in floats.
    assert as_run.count("DequantizeLinear") <= as_run.count("QLinearGlobalAveragePool") + 3
    full, rounded = (each.run(["probabilities"], {"frame": frames.numpy()})[0] for each in (session, small))
    assert abs(full - rounded).mean() < full.std(0).mean() / 2

    convolutions = [node.name for node in proto.graph.node if node.op_type == "Conv"]
    rewritten = create_session(for_int8(proto, convolutions[0], convolutions[-1]).SerializeToString())
    assert np.allclose(rewritten.run(["probabilities"], {"frame": frames.numpy()})[0], full, atol=1e-4)


@pytest.mark.parametrize(("before", "after", "kept"), [(0.505, 0.495, "int8"), (0.95, 0.3, "fp32")])
def test_int8_is_given_up_for_real_damage_but_not_for_a_few_close_calls(monkeypatch, before, after, kept):
    def outputs(chance):
        true = np.r_[[chance] * 6, [0.95] * 294]
        return {"probabilities": np.c_[true, 1 - true]}

    monkeypatch.setattr(export, "to_int8", lambda *_: onnx.ModelProto())
    monkeypatch.setattr(export, "create_session", lambda _: None)
    monkeypatch.setattr(export, "_run", lambda *_: outputs(after))
    full, val = export.Candidate("fp32", None, None, outputs(before)), SimpleNamespace(labels=np.zeros(300, int))
    assert export._int8_unless_worse(full, None, {}, val, 0.005).precision == kept
