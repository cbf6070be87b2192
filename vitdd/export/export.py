"""Exporting a run, and scoring the very file that is written."""

import base64
import copy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from tqdm import tqdm

from vitdd import paths
from vitdd.evaluation.metrics import rounded, scores
from vitdd.evaluation.predictions import Predictions
from vitdd.export.config import Export
from vitdd.export.graph import Deployed, to_onnx
from vitdd.export.novelty import fit_novelty, threshold
from vitdd.export.quantise import milliseconds, to_int8
from vitdd.files import atomic, stamp
from vitdd.labels import EMOTIONS, NO_FACE
from vitdd.models.weights import checksum, load_model
from vitdd.onnx_session import create_session
from vitdd.parallel import ordered_map
from vitdd.runs.inputs import Dataset, examples
from vitdd.runtime.blocked import is_blocked
from vitdd.runtime.model_file import run_one
from vitdd.runtime.seal import sealed
from vitdd.training.examples import Examples
from vitdd.training.hardware import Hardware

NOVELTY_FRAMES = 1500
SAMPLES = 16
# Timings are noisy, and a near tie should not decide which file is written.
WORTHWHILE = 1.25


def export_run(
    run: Path, out: Path, dataset: Dataset, config: Export, hardware: Hardware
) -> tuple[dict[str, Any], float]:
    """Returns the file's test scores, and its milliseconds for a frame."""
    model, trained = load_model(run / paths.WEIGHTS)
    spec, calibrated = model.spec, Predictions.read(run).info
    faces = dataset.faces if spec.face_size else None
    chosen = np.sort(np.random.default_rng(0).permutation(dataset.rows("train"))[:NOVELTY_FRAMES])
    train, val, test = (
        examples(dataset.frames, faces, rows) for rows in (chosen, dataset.rows("val"), dataset.rows("test"))
    )

    spread = np.linspace(0, len(train) - 1, SAMPLES).astype(int)
    samples = {name: pixels.read(spread) for name, pixels in (("frame", train.frames), ("face", train.faces)) if pixels}
    arrays = {name: sample.numpy() for name, sample in samples.items()}
    # A copy of the model, since fitting may round its weights.
    novelty = fit_novelty(copy.deepcopy(model), train, trained["settings"]["augment"]["mirror"] > 0, hardware)
    proto, session, parity = to_onnx(Deployed(model, calibrated["temperature"], novelty), samples)

    # Without validation frames the threshold comes from training frames, and errs toward unfamiliar.
    fitting = val if len(val) else train
    outputs, precision = _run(session, fitting), "fp32"
    if config.int8_max_loss is not None and len(val):
        small = to_int8(proto, arrays, spec.kind == "vitdd")
        quick = create_session(small.SerializeToString())
        if WORTHWHILE * milliseconds(quick, arrays) < milliseconds(session, arrays):
            rounded_outputs = _run(quick, val)
            before, after = (
                scores(o["probabilities"], val.labels)["balanced_accuracy"] for o in (outputs, rounded_outputs)
            )
            if before - after <= config.int8_max_loss:
                proto, session, outputs, precision = small, quick, rounded_outputs, "int8"
    limit = threshold(outputs["novelty"], config.unfamiliar_margin)

    tested = _run(session, test)
    result = scores(tested["probabilities"], test.labels) | {
        "not_ok": float((tested["blocked"] | (tested["novelty"] > limit)).mean())
    }
    info = {
        "classes": spec.classes,
        "emotions": [*EMOTIONS, NO_FACE] if spec.emotions else [],
        "frame_size": spec.frame_size,
        "face": _face_info(dataset) if faces else None,
        "backbone": spec.backbone,
        "precision": precision,
        "temperature": calibrated["temperature"],
        "novelty_threshold": limit,
        "novelty_fitted_on": "val" if len(val) else "train",
        "data": trained["data"],
        "test_scores": rounded(result),
        "parity_with_torch": parity,
        "weights_checksum": checksum(model.state_dict()),
    }
    detector = {"detector": base64.b64encode(paths.DETECTOR.read_bytes()).decode()} if faces else {}
    onnx.helper.set_model_props(proto, stamp(info) | detector)
    with atomic(out) as partial:
        partial.write_bytes(sealed(proto.SerializeToString()))
    size = {
        "precision": precision,
        "parameters": calibrated["parameters"],
        "megabytes": round(out.stat().st_size / 1e6, 1),
    }
    return rounded(result) | size, milliseconds(session, arrays)


def _run(session: Any, rows: Examples) -> dict[str, np.ndarray]:
    def one(row: int) -> dict[str, Any]:
        frame, face = (
            pixels.read(np.array([row]))[0].numpy() if pixels else None for pixels in (rows.frames, rows.faces)
        )
        assert frame is not None
        return run_one(session, frame, face) | {"blocked": is_blocked(frame)}

    results = list(tqdm(ordered_map(one, range(len(rows))), "score", len(rows), unit="frame", mininterval=1, delay=2))
    return {name: np.stack([result[name] for result in results]) for name in results[0]}


def _face_info(dataset: Dataset) -> dict[str, Any]:
    assert dataset.faces
    info = dataset.faces.info
    near = dataset.faces.table[dataset.rows("train")].select("face_center_x", "face_center_y").median().row(0)
    return {key: info[key] for key in ("detect_size", "threshold")} | {
        "size": info["size"][0],
        "near": None if None in near else near,
    }
