"""Reading params.yaml, and refusing a wrong setting before any work starts.

Nothing here has a default or changes a value, so stages need not depend on this file.
"""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vitdd.base.bounds import rate
from vitdd.base.errors import UserError
from vitdd.base.paths import NONE
from vitdd.base.yaml_files import read_yaml, value_at
from vitdd.demo.config import Demo
from vitdd.export.config import Export
from vitdd.faces.config import CASCADE, NO_DETECTOR, PACKS, Faces
from vitdd.ingest.config import Ingest, IngestFaces, Unlabelled
from vitdd.results.config import Ensemble
from vitdd.store.config import PseudoLabels, SplitRules
from vitdd.training.config import Cnn, Compute, Distill, SelfLabels, Student, Teacher, Training

# Their keys are the names of runs, not settings.
RUN_SECTIONS = ("variants", "baselines", "ensembles")
# The settings that name a file, which DVC cannot see among a run's changes.
RUN_FILES = ("start_from", "extension")


@dataclass(frozen=True, kw_only=True)
class Params:
    """All of params.yaml."""

    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    lr: float = rate()
    demo: Demo
    ingest: Ingest
    ingest_faces: IngestFaces
    faces: Faces
    unlabelled: Unlabelled
    split: SplitRules
    pseudo_labels: PseudoLabels
    self_labels: SelfLabels
    student: Student
    teacher: Teacher
    distill: Distill
    cnn: Cnn
    export: Export
    variants: dict[str, dict[str, Any]]
    baselines: dict[str, dict[str, Any]]
    ensembles: dict[str, Ensemble]
    compute: Compute

    def run(self, section: str, name: str) -> Params:
        """These settings with a variant's or a baseline's changes applied."""
        if name not in getattr(self, section):
            raise UserError(f"params.yaml has no {section}.{name}. Add it there.")
        changes = dict(getattr(self, section)[name])
        # Most of a run's keys belong to the section that it starts from, but these lie at the top of the file.
        base, top_keys = ("student", ["split", "lr", "self_labels"]) if section == "variants" else ("cnn", ["split"])
        top = {key: changes.pop(key) for key in top_keys if key in changes}
        if isinstance(top.get("split"), dict):
            top["split"] = _with_fold_drivers(top["split"], self.split)
        values = _merge(asdict(self), top | {base: changes}) | {runs: {} for runs in RUN_SECTIONS}
        try:
            return validate(values)
        except UserError as error:
            raise UserError(f"In {section}.{name}: {error}") from None

    def members(self) -> list[tuple[Student, float]]:
        """The settings and the learning rate of each first run of self-training. Each has a seed of its own."""
        members = []
        for number, changes in enumerate(self.self_labels.members if self.student.unlabelled_share else ()):
            seed = (self.student.seed + 1000 * (number + 1)) % 2**32
            own: dict[str, Any] = {"epochs": self.self_labels.epochs, "seed": seed, "average": 0}  # Too short for one.
            if changes.get("backbone", self.student.backbone) != self.student.backbone:
                own["start_from"] = NONE
            params = replace(self, variants={"first": own | changes | {"self_labels": {"members": []}}})
            params = params.run("variants", "first")
            members.append((params.student, params.lr))
        return members

    def inventoried(self) -> dict[str, str]:
        """The inputs that the inventory stage looks at for DVC, by the setting that names each."""
        inputs = {
            "ingest.data": self.ingest.data,
            "ingest_faces.data": self.ingest_faces.data,
            "unlabelled.data": self.unlabelled.data,
        }
        for section, runs in (("variants", self.variants), ("baselines", self.baselines)):
            for name, changes in runs.items():
                inputs |= {f"{section}.{name}.{key}": changes.get(key, NONE) for key in RUN_FILES}
        return inputs


def _with_fold_drivers(changes: dict[str, Any], rules: SplitRules) -> dict[str, Any]:
    """A fold replaces the drivers that it rotates. One that rotates validation never frees the test drivers."""
    if changes.get("fold") is None:
        return changes
    if changes.get("rotate", rules.rotate) == "test":
        return {"test_drivers": None, "val_drivers": None} | changes
    if changes.get("test_drivers") is None and changes.get("by", rules.by) == rules.by:
        changes = changes | {"test_drivers": rules.test_drivers}
    return {"val_drivers": None} | changes


def load_params(path: Path) -> Params:
    """The file's settings, checked."""
    if not path.is_file():
        raise UserError(f"There is no {path} here. Go to the workspace, or make one with `vitdd init DIR`.")
    return validate(read_yaml(path))


_ADAPTER = TypeAdapter(Params)


def validate(values: Any) -> Params:
    """Refuse a wrong key, type, range or combination, in the main settings or in any run's."""
    if not isinstance(values, dict):
        raise UserError("params.yaml holds no settings. Restore it with `git checkout params.yaml`.")
    _check_keys(values)
    try:
        # As JSON, strict mode takes a list for a tuple and 1 for 1.0, but not "1" or true for a number.
        params = _ADAPTER.validate_json(json.dumps(values, default=str), strict=True)
    except ValidationError as error:
        raise UserError(f"params.yaml: {_explain(error, values)}") from None
    if problem := next(_conflicts(params), None):
        raise UserError(f"params.yaml: {problem}")
    for section in ("variants", "baselines"):
        for name in getattr(params, section):
            params.run(section, name)
    try:
        params.members()
    except UserError as error:
        raise UserError(str(error).replace("variants.first", "self_labels.members")) from None
    return params


def _check_keys(value: Any, above: str = "") -> None:
    """YAML reads a name such as 2027-01-04 as a date, which DVC cannot use."""
    if isinstance(value, list):
        for item in value:
            _check_keys(item, above)
    if isinstance(value, dict):
        for key, below in value.items():
            if not isinstance(key, str):
                raise UserError(f"params.yaml: YAML does not read the name {above}{key} as text. Put it in quotes.")
            _check_keys(below, f"{above}{key}.")


def _explain(error: ValidationError, values: Any) -> str:
    problems = error.errors()
    unknown = [problem for problem in problems if problem["type"] == "unexpected_keyword_argument"]
    problem = (unknown or problems)[0]
    key = ".".join(map(str, problem["loc"]))
    if unknown:
        # The right spelling is among the section's other keys, or among those reported missing.
        section = value_at(values, key.rpartition(".")[0]) or values
        wrong = {other["loc"][-1] for other in unknown}
        known = {*map(str, section), *(str(other["loc"][-1]) for other in problems)} - wrong
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, 1)
        return f"{key} is not a setting. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    if problem["type"] == "missing":
        return f"{key} is missing. Run `vitdd init .`, which adds it with its default."
    quote = " (put it in quotes)" if problem["type"] == "string_type" else ""
    return f"{key} is {json.dumps(problem['input'])}. {problem['msg']}{quote}."


def _conflicts(params: Params) -> Iterator[str]:
    student, split = params.student, params.split
    if params.faces.detector not in (CASCADE, NO_DETECTOR, *PACKS):
        yield f"faces.detector must be one of {', '.join(PACKS)}, {CASCADE} or none. A file goes in detector_file."
    if params.faces.near and not all(0 <= share <= 1 for share in params.faces.near):
        yield "faces.near is in shares of the frame. Give two numbers from 0 to 1."
    if student.face_size and params.ingest_faces.size % student.face_size:
        yield f"student.face_size must divide ingest_faces.size ({params.ingest_faces.size}). Change either."
    if student.crop_width and student.crop_width > params.ingest.size[1]:
        yield f"student.crop_width must be at most the width in ingest.size ({params.ingest.size[1]})."
    if split.fold is not None and split.fold >= split.folds:
        yield f"split.fold must be from 0 to {split.folds - 1}."
    if split.fold is not None and getattr(split, f"{split.rotate}_drivers") is not None:
        yield f"split.fold chooses the {split.rotate} drivers. Set split.{split.rotate}_drivers to null."
    if params.compute.machines > 1 and not re.fullmatch(r"\S+:\d{1,5}", params.compute.rendezvous or ""):
        yield "several machines need a place to meet. Set compute.rendezvous to the first one's HOST:PORT."
    for name, section in vars(params).items():
        if isinstance(section, Training) and not section.epochs and section.start_from == NONE:
            yield f"{name}.epochs is 0, which would leave it untrained. Raise it, or set {name}.start_from."
    for number, changes in enumerate(params.self_labels.members):
        for key in {*RUN_FILES, "split", "self_labels", *(() if number else ("backbone",))} & set(changes):
            yield f"member {number + 1} of self_labels.members takes its {key} from the student. Remove it there."
    runs = ["student", *params.variants, *params.baselines]
    names = [*runs, *params.ensembles, "edge"]
    for name in names:
        if names.count(name) > 1 or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            yield f"the run name {name!r} is taken or unusable. Use a new one of a-z, 0-9, _ and -."
    for name, ensemble in params.ensembles.items():
        for run in set(ensemble.runs) - set(runs):
            yield f"ensembles.{name} names the run {run!r}. The runs are {', '.join(runs)}."
        if ensemble.method == "stacking" and Path(params.distill.teacher).name == name:
            yield f"ensembles.{name} stacks saved predictions, and cannot teach. Give distill.teacher a mean."
        if ensemble.method == "trimmed" and len(ensemble.runs) < 3:
            yield f"ensembles.{name} drops the highest and lowest of its runs. Give it at least three."


def _merge(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
    return changes
