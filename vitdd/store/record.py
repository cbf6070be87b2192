"""What a weights file says about itself. Reading it needs no torch, so commands can check a file at once."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from safetensors import SafetensorError, safe_open

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.files import require
from vitdd.base.formats import model_format, unstamp
from vitdd.base.provenance import Provenance
from vitdd.store.guard import Seen, refuse_leak
from vitdd.store.splits import Split

Role = Literal["teacher", "student", "classifier"]
ROLES: dict[Role, tuple[str, Path]] = {
    "teacher": ("an emotion teacher", paths.TEACHER),
    "student": ("a ViT-DD student", paths.STUDENT),
    "classifier": ("an edge model or a baseline", paths.EDGE),
}


@dataclass(frozen=True)
class Record:
    """How a model of drivers was trained."""

    data: Provenance
    seen: Seen
    settings: dict[str, Any]
    hardware: str
    history: list[dict[str, Any]]  # a row for each epoch
    role: Role
    backbone: str


def lineage(data: Provenance, seen: Seen) -> dict[str, Any]:
    """The part of a model's metadata that says where it comes from."""
    return {"data": asdict(data), "seen": seen.to_json()}


def read_record(path: Path) -> Record:
    """Of a student, an edge model or a baseline."""
    info = _metadata(path, paths.STUDENT)
    if _role(info) == "teacher":
        raise UserError(f"{path} is an emotion teacher, not a model of drivers. Give one from {paths.RUNS}.")
    data = Provenance(**info["data"])
    seen = Seen.from_json(info.get("seen"), data)
    return Record(
        data, seen, info["settings"], info["hardware"], info["history"], _role(info), info["spec"]["backbone"]
    )


def inherit(path: Path, split: Split) -> Seen:
    """What the model has seen, unless that rules out learning from it under this split."""
    seen = read_record(path).seen
    remedy = (
        "Choose others in split.test_drivers and val_drivers, or use another model. "
        "If they are other people with the same ids, rename them."
    )
    refuse_leak(seen, split.table, split.provenance(), f"{path}, or a model before it, was", remedy)
    return seen


def require_role(path: Path, role: Role) -> None:
    """Refuse a file of another kind, whose weights might load and would mean nothing."""
    wanted, folder = ROLES[role]
    found = _role(_metadata(path, folder))
    if found != role:
        raise UserError(f"{path} is {ROLES[found][0]}, not {wanted}. Give a project's {folder / paths.WEIGHTS}.")


def _metadata(path: Path, usual_folder: Path) -> dict[str, Any]:
    kind = model_format(require(path))
    if kind != "safetensors":
        what = "is an ONNX file, not trained weights" if kind == "onnx" else "is not a file of trained weights"
        raise UserError(f"{path} {what}. Give a project's {usual_folder / paths.WEIGHTS}.")
    try:
        with safe_open(path, "numpy") as file:
            info = unstamp(file.metadata(), path)
    except SafetensorError, ValueError:
        raise UserError(f"{path} is damaged. Restore it with `dvc pull --force`, or train it again.") from None
    if "spec" not in info:
        raise UserError(f"{path} is the checkpoint of an unfinished run. Give a finished {paths.WEIGHTS}.")
    return info


def _role(info: dict[str, Any]) -> Role:
    if "train_faces" in info["data"]:
        return "teacher"
    return "student" if info["spec"]["kind"] == "vitdd" else "classifier"
