"""Reading params.yaml, and refusing a wrong setting before any work starts.

Nothing here has a default or changes a value, so stages need not depend on this file.
"""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from vitdd.bounds import rate
from vitdd.data.config import Ingest, IngestFaces, Split, Unlabelled
from vitdd.demo.config import Demo
from vitdd.errors import UserError
from vitdd.evaluation.config import Ensemble
from vitdd.export.config import Export
from vitdd.faces.config import CASCADE, PACKS, Faces
from vitdd.paths import NONE
from vitdd.training.config import Cnn, Compute, Distill, Student, Teacher, Training


@dataclass(frozen=True, kw_only=True)
class Params:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}  # noqa: RUF012

    lr: float = rate()
    demo: Demo
    ingest: Ingest
    ingest_faces: IngestFaces
    faces: Faces
    unlabelled: Unlabelled
    split: Split
    student: Student
    teacher: Teacher
    distill: Distill
    cnn: Cnn
    export: Export
    variants: dict[str, dict[str, Any]]
    baselines: dict[str, dict[str, Any]]
    ensembles: dict[str, Ensemble]
    compute: Compute

    def run(self, section: str, name: str) -> "Params":
        """These settings with a variant's or a baseline's changes applied."""
        if name not in getattr(self, section):
            raise UserError(f"params.yaml has no {section}.{name}. Add it there.")
        changes, values = dict(getattr(self, section)[name]), asdict(self)
        base = "student" if section == "variants" else "cnn"
        top = {key: changes.pop(key) for key in ("split", "lr")[: 1 + (base == "student")] if key in changes}
        values = _merge(values, top | {base: changes}) | {"variants": {}, "baselines": {}, "ensembles": {}}
        try:
            return validate(values)
        except UserError as error:
            raise UserError(f"In {section}.{name}: {error}") from None


def read_yaml(path: Path, yaml: YAML) -> Any:
    if not path.is_file():
        raise UserError(f"There is no {path} here. Go to the workspace, or make one with `vitdd init DIR`.")
    try:
        values = yaml.load(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise UserError(
            f"{path} line {line} is not valid YAML: {getattr(error, 'problem', error)}. Repair it."
        ) from None
    if not isinstance(values, dict):
        raise UserError(f"{path} holds no settings. Restore it with `git checkout {path}`.")
    return values


def load_params(path: Path) -> Params:
    return validate(read_yaml(path, YAML(typ="safe")))


_ADAPTER = TypeAdapter(Params)


def validate(values: dict[str, Any]) -> Params:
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
    return params


def _explain(error: ValidationError, values: Any) -> str:
    problems = error.errors()
    unknown = [problem for problem in problems if problem["type"] == "unexpected_keyword_argument"]
    problem = (unknown or problems)[0]
    key = ".".join(map(str, problem["loc"]))
    if unknown:
        for part in problem["loc"][:-1]:
            values = values[part]
        wrong = {other["loc"][-1] for other in unknown}
        known = {*map(str, values), *(str(other["loc"][-1]) for other in problems)} - wrong
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, 1)
        return f"{key} is not a setting. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    if problem["type"] == "missing":
        return f"{key} is missing. Add it; docs/parameters.md lists the settings."
    quote = " (put it in quotes)" * (problem["type"] == "string_type")
    return f"{key} is {json.dumps(problem['input'])}. {problem['msg']}{quote}."


def _conflicts(params: Params) -> Iterator[str]:
    student, split = params.student, params.split
    if params.faces.detector not in (CASCADE, *PACKS):
        yield f"faces.detector must be one of {', '.join(PACKS)} or {CASCADE}. A file goes in faces.detector_file."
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
    runs = ["student", *params.variants, *params.baselines]
    for name in (names := [*runs, *params.ensembles, "edge"]):
        if names.count(name) > 1 or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            yield f"the run name {name!r} is taken or unusable. Use a new one of a-z, 0-9, _ and -."
    for name, ensemble in params.ensembles.items():
        for run in set(ensemble.runs) - set(runs):
            yield f"ensembles.{name} names the run {run!r}. The runs are {', '.join(runs)}."
        if ensemble.method == "trimmed" and len(ensemble.runs) < 3:
            yield f"ensembles.{name} drops the highest and lowest of its runs. Give it at least three."


def _merge(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
    return changes
