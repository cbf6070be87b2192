"""Opening an exported model."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from vitdd.errors import UserError
from vitdd.faces.detectors import Detector, create_detector
from vitdd.files import require, unstamp
from vitdd.onnx_session import create_session
from vitdd.runtime.seal import is_intact


class ModelFile:
    def __init__(self, path: Path, gpu: bool = False) -> None:
        data = require(path).read_bytes()
        if not is_intact(data):
            raise UserError(
                f"{path} is damaged, edited, or not a model that vitdd exported. "
                "Use a file from artifacts/models; `dvc checkout --force` restores them."
            )
        self._data, self.gpu, self.session = data, gpu, create_session(data, gpu)
        self._metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self.info: dict[str, Any] = unstamp(self._metadata, path)

    def threaded_session(self, threads: int) -> Any:
        return create_session(self._data, self.gpu, threads)

    def detector(self, threads: int = 1) -> Detector | None:
        """The face detector that the model was trained with, if it has a face input."""
        if not (face := self.info["face"]):
            return None
        model = base64.b64decode(self._metadata["detector"])
        return create_detector(model, face["detect_size"], face["threshold"], self.gpu, threads)


def run_one(session: Any, frame: np.ndarray, face: np.ndarray | None) -> dict[str, np.ndarray]:
    """One frame a call: int8 scales are then the frame's own, so its neighbours cannot change its result."""
    inputs = {"frame": frame[None]} | ({} if face is None else {"face": face[None]})
    return {
        output.name: value[0] for output, value in zip(session.get_outputs(), session.run(None, inputs), strict=True)
    }
