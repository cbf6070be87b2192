import pytest
from helpers import ROOT
from imports import imported
from ruamel.yaml import YAML

STAGES = {name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()}


def listed_code(name):
    paths = [ROOT / dep for dep in STAGES[name]["deps"] if dep.startswith(("vitdd/", "stages/"))]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return {file.relative_to(ROOT).as_posix() for file in files if file.suffix == ".py" and file.read_text()}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_exactly_the_code_that_it_imports(name):
    assert listed_code(name) == imported(f"stages/{name}.py")


def test_only_the_report_depends_on_report_code():
    users = [name for name, stage in STAGES.items() if any(dep.startswith("vitdd/report") for dep in stage["deps"])]
    assert users == ["report"]


def test_every_stage_file_is_a_stage():
    assert {path.stem for path in (ROOT / "stages").glob("*.py")} - {"__init__", "command"} == set(STAGES)
