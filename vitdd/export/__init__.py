"""From a trained run to an ONNX file."""
