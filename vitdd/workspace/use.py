"""Pointing params.yaml at data, after checking that the pipeline could use it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.base.text import safe
from vitdd.faces.config import CASCADE, PACKS
from vitdd.faces.detectors import create_detector
from vitdd.ingest.drivers import read_drivers
from vitdd.ingest.emotions import read_emotions
from vitdd.ingest.overrides import read_overrides
from vitdd.ingest.tree import Tree
from vitdd.media import images
from vitdd.output.git import refuse_unignored
from vitdd.store.listing import Listing
from vitdd.store.record import Role, inherit, require_role
from vitdd.store.splits import split_listing
from vitdd.workspace.params import Params
from vitdd.workspace.settings import recipe

SAMPLE = 20
UNUSED = (
    "pseudo_labels.overrides",
    "ingest_faces.data",
    "faces.detector_file",
    "unlabelled.data",
    "teacher.start_from",
    "student.start_from",
)


def demo_settings() -> dict[str, Any]:
    """The changes to params.yaml that bring the demo back."""
    demo = {
        "demo.sets": ["drawn"],
        "ingest.data": f"{paths.DEMO.as_posix()}/drivers",
        "ingest_faces.data": f"{paths.DEMO.as_posix()}/faces",
        "faces.detector": CASCADE,
        "split.by": "driver",
        "split.test_drivers": None,
        "split.val_drivers": None,
    }
    return dict.fromkeys(UNUSED, paths.NONE) | recipe("demo") | demo


@dataclass
class Choices:
    """The options of `vitdd use`."""

    data: Path
    faces: Path | None
    unlabelled: Path | None
    teacher: Path | None
    start_from: Path | None
    emotion_labels: Path | None
    recipe: str
    split: Literal["driver", "image"]
    detector: str
    label_order: str | None
    camera: int | None
    auc_split: str | None


def real_settings(choices: Choices, params: Params) -> dict[str, Any]:
    """The changes to `params` that point it at the user's data. Prints what it found."""
    data = _input(choices.data)
    camera, auc_split = choices.camera or params.ingest.camera, choices.auc_split or params.ingest.auc_split
    drivers = read_drivers(Tree(data), camera, auc_split)
    _try_opening(data, drivers)
    split = split_listing(drivers, replace(params.split, by=choices.split))
    _describe(drivers, split.counts(), split.notes())

    changes = dict.fromkeys(UNUSED, paths.NONE) | recipe(choices.recipe) | _detector(choices.detector)
    changes |= {"demo.sets": [], "ingest.data": str(data), "split.by": choices.split}
    changes |= {"ingest.camera": camera, "ingest.auc_split": auc_split, "ingest_faces.label_order": choices.label_order}
    if choices.recipe == "paper":
        changes |= _paper(data, drivers, recipe("paper")["ingest.size"][0])
    if choices.faces:
        faces = Tree(_input(choices.faces))
        _describe(read_emotions(faces, choices.label_order), "for the teacher", [])
        changes["ingest_faces.data"] = str(faces.root)
    if choices.unlabelled:
        changes["unlabelled.data"] = str(Tree(_input(choices.unlabelled)).root)
    if choices.teacher:
        changes |= {"teacher.start_from": str(_weights(choices.teacher, "teacher")), "teacher.epochs": 0}
    if choices.start_from:
        student = _weights(choices.start_from, "student")
        # By the drivers' ids. The frames themselves are compared once they have been opened.
        inherit(student, split)
        changes["student.start_from"] = str(student)
    if choices.emotion_labels:
        changes |= override_settings(choices.emotion_labels, drivers, data)
    if not (choices.faces or choices.teacher):
        print("Without --faces there is no teacher and no emotion loss.")
    return changes


def override_settings(file: Path, drivers: Listing, data: Path) -> dict[str, Any]:
    """The change that lets a table outrank the teacher, once every row of it is understood."""
    file = file.expanduser().resolve()
    listed = read_overrides(file, drivers.table(), data)
    changed = listed.filter(untouched=False)
    print(f"{len(changed)} labels will override the teacher's.")
    if len(changed) < len(listed):
        print(
            f"Note: {len(listed) - len(changed)} more rows still hold the teacher's own label, and stay the teacher's."
        )
    return {"pseudo_labels.overrides": str(file)}


def current_drivers(params: Params) -> Listing:
    """The data set that params.yaml points at."""
    return read_drivers(Tree(Path(params.ingest.data)), params.ingest.camera, params.ingest.auc_split)


def _weights(path: Path, role: Role) -> Path:
    path = _input(path)
    require_role(path, role)
    return path


def _input(path: Path) -> Path:
    """Absolute, since queued experiments run in another folder."""
    path = path.expanduser().resolve()
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    refuse_unignored(path)
    return path


def _try_opening(root: Path, listing: Listing) -> None:
    """A few images, so that a format that cannot be read is named now and not by `dvc repro`."""
    sample = listing.entries[:: max(1, len(listing.entries) // SAMPLE)]
    for entry in sample:
        try:
            images.load(root / entry.path)
            return
        except images.Unreadable as error:
            reason = f"{entry.path}: {error}"
    raise UserError(f"None of {len(sample)} images tried in {root} can be read ({reason}).")


def _describe(listing: Listing, use: str, more_notes: list[str]) -> None:
    size = f"{len(listing.entries)} images"
    if drivers := {entry.driver for entry in listing.entries} - {None}:
        size += f" of {len(drivers)} drivers"
    print(f"{listing.layout}: {size} ({use})")
    for note in listing.notes + more_notes:
        print("Note:", safe(note))
    if listing.skipped:
        print(f"Note: {len(listing.skipped)} images are skipped; see `vitdd check`.")


def _detector(name: str) -> dict[str, str]:
    if name in (*PACKS, CASCADE):
        return {"faces.detector": name}
    if not Path(name).expanduser().is_file():
        raise UserError(f"--detector {name} is neither a file nor a pack. The packs are {', '.join(PACKS)}.")
    file = _input(Path(name))
    create_detector(file.read_bytes(), 320, 0.5)
    return {"faces.detector": PACKS[0], "faces.detector_file": str(file)}


def _paper(data: Path, listing: Listing, height: int) -> dict[str, Any]:
    """The paper scales the short side and keeps the shape, and has other settings for AUC."""
    changes: dict[str, Any] = {}
    if listing.layout.startswith("auc"):
        changes = {"lr": 6e-4, "student.augment.three_augment": 0}
    for entry in listing.entries:
        try:
            image = images.load(data / entry.path)
        except images.Unreadable:
            continue
        return changes | {"ingest.size": [height, max(height, height * image.width // image.height)]}
    return changes
