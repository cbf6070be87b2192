"""Reading dvc.yaml. It is the one statement of which code a stage's result depends on."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from vitdd.base.errors import UserError
from vitdd.base.paths import PIPELINE, STUDENT
from vitdd.base.yaml_files import read_yaml
from vitdd.workspace.template import TEMPLATE


@dataclass(frozen=True)
class Stage:
    """One entry of dvc.yaml. Its `${...}` are left as they are."""

    inputs: list[str]
    code: list[str]
    outputs: list[str]
    committed: list[str]  # the outputs that git keeps, not DVC
    always_runs: bool


def is_code(dependency: str) -> bool:
    """As against data."""
    return dependency.startswith(("vitdd/", "stages/"))


def body(stage: dict[str, Any]) -> Any:
    """A stage's settings, which for a `foreach` lie one level down."""
    return stage.get("do", stage)


@cache
def read_stages(path: Path) -> dict[str, Stage]:
    """By name. `path` should be absolute, since the answer is remembered."""
    if not path.is_file():
        raise UserError(f"There is no {path.name} here. Go to the workspace, or make one with `vitdd init DIR`.")
    try:
        return {name: _stage(body(stage)) for name, stage in read_yaml(path)["stages"].items()}
    except KeyError, TypeError, AttributeError:
        raise UserError(f"{path} is not a DVC pipeline. Repair it, or restore it with `git checkout`.") from None


def _stage(settings: dict[str, Any]) -> Stage:
    outputs: dict[str, dict[str, Any]] = {}
    for entry in (*settings.get("outs", ()), *settings.get("metrics", ())):
        outputs |= entry if isinstance(entry, dict) else {entry: {}}
    dependencies = settings.get("deps", [])
    return Stage(
        inputs=[path for path in dependencies if not is_code(path)],
        code=[path for path in dependencies if is_code(path)],
        outputs=list(outputs),
        committed=[path for path, options in outputs.items() if options.get("cache") is False],
        always_runs=settings.get("always_changed", False),
    )


def stages() -> dict[str, Stage]:
    """This workspace's."""
    return read_stages(PIPELINE.absolute())


def is_outdated() -> bool:
    """Whether a stage lacks code that it has in this release, so that DVC would miss changes to it."""
    ours, theirs = read_stages(TEMPLATE / PIPELINE), stages()
    return any(set(ours[name].code) - set(stage.code) for name, stage in theirs.items() if name in ours)


def code_digest(name: str) -> str:
    """Of the code that dvc.yaml lists for a stage. Unfinished work is resumed only under the same digest."""
    digest = hashlib.sha256()
    for dependency in map(Path, sorted(stages()[name].code)):
        for file in sorted(dependency.rglob("*.py")) if dependency.is_dir() else [dependency]:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:24]


def later_scores(name: str) -> list[Path]:
    """The committed outputs of our stages that follow this one, directly or not."""
    ours = read_stages(TEMPLATE / PIPELINE)
    produced, scores = list(ours[name].outputs), []
    for stage in ours.values():  # They are listed in the order of their work.
        inputs = [path.replace("${distill.teacher}", STUDENT.as_posix()) for path in stage.inputs]
        follows = any(overlap(path, output) for path in inputs for output in produced)
        if follows and stage is not ours[name]:
            produced += stage.outputs
            scores += stage.committed
    return list(map(Path, scores))


def overlap(one: str, other: str) -> bool:
    """Whether one path is the other or lies in it."""
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)
