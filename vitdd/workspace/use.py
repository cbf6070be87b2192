"""Pointing params.yaml at data, after checking that the pipeline could use it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vitdd import images, paths
from vitdd.data.drivers import read_drivers
from vitdd.data.emotions import read_emotions
from vitdd.data.listing import Listing
from vitdd.data.splits import split_listing
from vitdd.data.tree import Tree
from vitdd.errors import UserError
from vitdd.faces.config import CASCADE, PACKS
from vitdd.faces.detectors import create_detector
from vitdd.git import refuse_unignored
from vitdd.params import load_params
from vitdd.workspace.settings import recipe

UNUSED = ("ingest_faces.data", "faces.detector_file", "unlabelled.data", "teacher.start_from", "student.start_from")


def demo_settings() -> dict[str, Any]:
    data = {"ingest.data": f"{paths.DEMO.as_posix()}/drivers", "ingest_faces.data": f"{paths.DEMO.as_posix()}/faces"}
    split = {"split.by": "driver", "split.test_drivers": None, "split.val_drivers": None}
    return (
        dict.fromkeys(UNUSED, paths.NONE)
        | recipe("demo")
        | data
        | split
        | {"demo.sets": ["drawn"], "faces.detector": CASCADE}
    )


@dataclass
class Choices:
    data: Path
    faces: Path | None
    unlabelled: Path | None
    teacher: Path | None
    start_from: Path | None
    recipe: str
    split: Any
    detector: str
    label_order: str | None
    camera: int | None
    auc_split: str | None


def real_settings(choices: Choices) -> dict[str, Any]:
    """The changes to params.yaml. Prints what it found."""
    params, data = load_params(paths.PARAMS), _input(choices.data)
    camera, auc_split = choices.camera or params.ingest.camera, choices.auc_split or params.ingest.auc_split
    drivers = read_drivers(Tree(data), camera, auc_split)
    split = split_listing(drivers, replace(params.split, by=choices.split))["split"]
    _describe(drivers, ", ".join(f"{(split == name).sum()} {name}" for name in ("train", "val", "test")))

    changes = dict.fromkeys(UNUSED, paths.NONE) | recipe(choices.recipe) | _detector(choices.detector)
    changes |= {"demo.sets": [], "ingest.data": str(data), "split.by": choices.split}
    changes |= {"ingest.camera": camera, "ingest.auc_split": auc_split, "ingest_faces.label_order": choices.label_order}
    if choices.recipe == "paper":
        changes |= _paper(data, drivers, recipe("paper")["ingest.size"][0])
    if choices.faces:
        faces = Tree(_input(choices.faces))
        _describe(read_emotions(faces, choices.label_order), "for the teacher")
        changes["ingest_faces.data"] = str(faces.root)
    if choices.unlabelled:
        changes["unlabelled.data"] = str(Tree(_input(choices.unlabelled)).root)
    if choices.teacher:
        changes |= {"teacher.start_from": str(_input(choices.teacher)), "teacher.epochs": 0}
    if choices.start_from:
        changes["student.start_from"] = str(_input(choices.start_from))
    if not (choices.faces or choices.teacher):
        print("Without --faces there is no teacher and no emotion loss.")
    return changes


def _input(path: Path) -> Path:
    """Absolute, since queued experiments run in another folder."""
    path = path.expanduser().resolve()
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    refuse_unignored(path)
    return path


def _describe(listing: Listing, use: str) -> None:
    drivers = {row["driver"] for row in listing.rows} - {None}
    print(f"{listing.layout}: {len(listing.rows)} images" + f" of {len(drivers)} drivers" * bool(drivers) + f" ({use})")
    for note in listing.notes:
        print("Note:", note)
    if listing.skipped:
        print(f"Note: {len(listing.skipped)} images are unusable; see `vitdd check`.")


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
    changes: dict[str, Any] = (
        {"lr": 6e-4, "student.augment.three_augment": 0} if listing.layout.startswith("auc") else {}
    )
    for row in listing.rows:
        try:
            image = images.load(data / row["path"])
        except images.Unreadable:
            continue
        return changes | {"ingest.size": [height, max(height, height * image.width // image.height)]}
    return changes
