"""Exporting a run, and scoring the very file that is written."""

import base64
import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import polars as pl
from torch import Tensor
from tqdm import tqdm

from vitdd.base import paths
from vitdd.base.files import atomic
from vitdd.base.labels import EMOTION_LABELS, SAFE
from vitdd.base.onnx_session import create_session
from vitdd.base.parallel import ordered_map
from vitdd.evaluation.metrics import accuracy_lost, rounded, scores
from vitdd.evaluation.predictions import Predictions
from vitdd.export.config import Export
from vitdd.export.graph import Deployed, to_onnx
from vitdd.export.novelty import fit_novelty
from vitdd.export.quantise import to_int8
from vitdd.models.base import Model
from vitdd.models.weights import checksum, load_model
from vitdd.results.replay import alert_scores, replay
from vitdd.runs.common.dataset import Dataset, examples
from vitdd.runtime.alerts.caution import assembled_drives, expected_caution, fit_caution
from vitdd.runtime.blocked import is_blocked
from vitdd.runtime.card import FaceInput, ModelCard
from vitdd.runtime.familiarity import sustained_share, threshold
from vitdd.runtime.glare import Glare, darkest
from vitdd.runtime.model_file import ModelFile, run_one, unquantised
from vitdd.runtime.predictor import Predictor
from vitdd.runtime.seal import packed
from vitdd.store.guard import refuse_leak
from vitdd.store.manifests import read_ranges
from vitdd.store.pixels import Store
from vitdd.store.ranges import Range
from vitdd.store.record import read_record
from vitdd.training.examples import Examples
from vitdd.training.hardware import Hardware

NOVELTY_FRAMES = 1500
SAMPLES = 32


@dataclass(frozen=True)
class Candidate:
    """A graph that might ship, with its outputs on the frames that set its threshold."""

    precision: str
    proto: onnx.ModelProto
    session: Any
    outputs: dict[str, np.ndarray]


def export_run(
    folder: Path, out: Path, dataset: Dataset, root: Path, config: Export, hardware: Hardware
) -> dict[str, Any]:
    """Returns the file's test scores. `root` is the data folder, whose videos are played to it.

    Nothing here is timed, so the same run always gives the same file.
    """
    record, run, split = read_record(folder / paths.WEIGHTS), Predictions.read(folder).run, dataset.split
    refuse_leak(record.seen, split.table, split.provenance(), f"{folder} was", "Train it again with `dvc repro`.")
    model, _ = load_model(folder / paths.WEIGHTS)
    faces = dataset.faces if model.spec.face_size else None
    train_rows = split.part("train")
    train_rows = train_rows[np.sort(np.random.default_rng(0).permutation(len(train_rows))[:NOVELTY_FRAMES])]
    train = examples(dataset.frames, faces, train_rows["key"])
    val, test = (examples(dataset.frames, faces, split.part(name)["key"]) for name in ("val", "test"))

    drivers, mirror = train_rows["driver"].fill_null("").to_numpy(), record.settings["augment"]["mirror"] > 0
    # A copy of the model, since fitting may round its weights.
    novelty, strangest_driver = fit_novelty(copy.deepcopy(model), train, drivers, mirror, hardware)
    samples = _samples(train)
    proto, session, parity = to_onnx(Deployed(model, run.temperature, novelty), samples)
    # Without validation frames the threshold comes from training frames, and errs toward unfamiliar.
    best = full = Candidate("fp32", proto, session, _run(session, val if len(val) else train))
    if config.int8_max_loss is not None and len(val):
        best = _int8_unless_worse(best, model, samples, val, config.int8_max_loss)
    limit = threshold(best.outputs["novelty"], config.unfamiliar_margin)

    tested = _run(best.session, test)
    tested["probabilities"][tested["blocked"]] = 1 / len(model.spec.classes)  # The runtime would not run it.
    glare = _glare(dataset.frames, pl.concat([train_rows, split.part("val")]))
    dazzled = np.array([glare.hides(frame) for frame in _frames(test)], bool)
    judged = ~tested["blocked"] & ~dazzled & (tested["novelty"] <= limit)
    result = rounded(scores(tested["probabilities"], test.labels, judged) | {"not_ok": float(1 - judged.mean())})
    expected = expected_caution(split.part("train")["activity"].to_list())
    card = ModelCard(
        classes=model.spec.classes,
        emotions=list(EMOTION_LABELS) if model.spec.emotions else [],
        frame_size=model.spec.frame_size,
        face=_face_input(faces) if faces else None,
        backbone=model.spec.backbone,
        precision=best.precision,
        temperature=run.temperature,
        novelty_threshold=limit,
        novelty_fitted_on="val" if len(val) else "train",
        data=run.data,
        test_scores=result,
        parity_with_torch=parity,
        weights_checksum=checksum(model.state_dict()),
        sustained_novelty=sustained_share(limit, config.unfamiliar_margin, strangest_driver),
        glare=glare,
        caution=expected,
        expected_caution=expected,
    )
    metadata = {"seen": json.dumps(record.seen.to_json())}
    if faces:
        metadata["detector"] = base64.b64encode(paths.DETECTOR.read_bytes()).decode()

    # Caution changes only the alerts, so one predictor serves before and after it is fitted.
    predictor = Predictor(ModelFile(out, data=packed(best.proto, card, metadata))) if _ranges(dataset, "test") else None
    card = replace(card, caution=_caution(dataset, root, predictor, best.outputs["probabilities"], expected))
    with atomic(out) as partial:
        partial.write_bytes(packed(best.proto, card, metadata))
    unquantised(out).unlink(missing_ok=True)
    if best is not full:
        limit = threshold(full.outputs["novelty"], config.unfamiliar_margin)
        twin = replace(card, precision=full.precision, novelty_threshold=limit, test_scores={})
        with atomic(unquantised(out)) as partial:
            partial.write_bytes(packed(full.proto, twin, metadata))

    megabytes = round(out.stat().st_size / 1e6, 1)
    about = {"precision": best.precision, "parameters": run.parameters, "megabytes": megabytes}
    summary: dict[str, Any] = result | about | {"split": run.data.protocol}
    if predictor and SAFE in card.classes:
        summary["alerts"] = alert_scores(replay(predictor, root, _ranges(dataset, "test")), card.classes, card.caution)
    return summary


def _glare(frames: Store, rows: pl.DataFrame) -> Glare:
    cells = [darkest(frame) for frame in _frames(examples(frames, None, rows["key"]))]
    return Glare.fit(np.array(cells), rows["driver"].fill_null("").to_numpy())


def _frames(chosen: Examples) -> Iterator[np.ndarray]:
    return (chosen.frames.read(np.array([row]))[0].numpy() for row in range(len(chosen)))


def _ranges(dataset: Dataset, split: str) -> list[Range]:
    """The labelled stretches of video in val or test."""
    drivers = set(dataset.split.part(split)["driver"])
    return [part for part in read_ranges(dataset.frames.folder) if part.activity and part.driver in drivers]


def _caution(
    dataset: Dataset, root: Path, predictor: Predictor | None, probabilities: np.ndarray, expected: float
) -> float:
    """On the validation drivers' footage, or without a `predictor` on the `probabilities` of their stills."""
    val = dataset.split.part("val")
    if predictor:
        drives = replay(predictor, root, _ranges(dataset, "val"))
    else:
        drives = assembled_drives(probabilities, dataset.classes, val["activity"].to_list(), val["driver"].to_list())
    return fit_caution(drives, dataset.classes, val["driver"].n_unique(), expected)


def _samples(train: Examples) -> dict[str, Tensor]:
    """A few inputs by name, to trace the graph with and to scale int8 by."""
    spread = np.linspace(0, len(train) - 1, SAMPLES).astype(int)
    samples = {"frame": train.frames.read(spread)}
    if train.faces:
        samples["face"] = train.faces.read(spread)
    return samples


def _int8_unless_worse(
    full: Candidate, model: Model, samples: dict[str, Tensor], val: Examples, max_loss: float
) -> Candidate:
    proto = to_int8(full.proto, {name: sample.numpy() for name, sample in samples.items()}, model)
    session = create_session(proto.SerializeToString())
    small = Candidate("int8", proto, session, _run(session, val))
    loss = accuracy_lost(full.outputs["probabilities"], small.outputs["probabilities"], val.labels)
    return small if loss <= max_loss else full


def _run(session: Any, frames: Examples) -> dict[str, np.ndarray]:
    """The graph's outputs and `blocked`, a row for each frame, computed as the runtime computes them."""

    def one(row: int) -> dict[str, Any]:
        frame = frames.frames.read(np.array([row]))[0].numpy()
        face = frames.faces.read(np.array([row]))[0].numpy() if frames.faces else None
        return run_one(session, frame, face) | {"blocked": is_blocked(frame)}

    progress = tqdm(ordered_map(one, range(len(frames))), "score", len(frames), unit="frame", mininterval=1, delay=2)
    results = list(progress)
    return {name: np.stack([result[name] for result in results]) for name in results[0]}


def _face_input(faces: Store) -> FaceInput:
    search = faces.info
    return FaceInput(
        size=faces.size[0],
        detect_size=search["detect_size"],
        threshold=search["threshold"],
        crop=search["student_crop"],
        **search["place"],
    )
