import shutil
from dataclasses import asdict

import pytest
from helpers import ROOT, params

from vitdd.base.errors import UserError
from vitdd.workspace.params import load_params, validate
from vitdd.workspace.settings import update_params
from vitdd.workspace.studies import study
from vitdd.workspace.use import demo_settings


@pytest.fixture
def file(tmp_path):
    return shutil.copy(ROOT / "params.yaml", tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"student.epoch": 3}, "student.epoch is not a setting. Did you mean epochs"),
        ({"student.augment.mirorr": 1}, "Did you mean mirror"),
        ({"learning_rate": 0.1}, "learning_rate is not a setting"),
        ({"lr": "fast"}, 'lr is "fast"'),
        ({"lr": -1}, "lr is -1.*greater than 0"),
        ({"lr": float("nan")}, "lr is NaN"),
        ({"student.epochs": True}, "student.epochs is true"),
        ({"student.epochs": 2.5}, "student.epochs is 2.5"),
        ({"student.epochs": 0}, "untrained"),
        ({"split.by": "drivers"}, "'driver' or 'image'"),
        ({"split.test_drivers": [7]}, "put it in quotes"),
        ({"split.fold": 5}, "from 0 to 4"),
        ({"ingest.size": [8, 128]}, "ingest.size.0 is 8"),
        ({"student.face_size": 48}, "must divide"),
        ({"variants.big": {"epocs": 1}}, "In variants.big.*Did you mean epochs"),
        ({"variants.student": {}}, "taken"),
        ({"baselines.a;b": {}}, "unusable"),
        ({"ensembles.all": {"runs": ["ghost"]}}, "names the run 'ghost'"),
        ({"ensembles.all": {"runs": ["student"], "method": "trimmed"}}, "at least three"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_written(file, changes, message):
    before = file.read_bytes()
    with pytest.raises(UserError, match=message):
        update_params(changes, file)
    assert file.read_bytes() == before


def test_a_missing_setting_is_named():
    settings = asdict(params())
    del settings["teacher"]["lr"]
    with pytest.raises(UserError, match=r"teacher\.lr is missing"):
        validate(settings)


def test_the_file_as_dvc_and_windows_save_it(file):
    update_params({"lr": 0.5}, file)
    text = file.read_text().replace("lr: 0.5", "lr: 1e-05")
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert load_params(file).lr == 1e-5


def test_a_repeated_key_is_refused(file):
    file.write_text(file.read_text() + "\nlr: 0.1\n")
    with pytest.raises(UserError, match="duplicate key"):
        load_params(file)


def test_the_committed_default_is_the_demo_and_edits_keep_comments(file):
    update_params(demo_settings(), file)
    assert load_params(file) == load_params(ROOT / "params.yaml")
    assert file.read_text().count("#") == (ROOT / "params.yaml").read_text().count("#")


@pytest.mark.parametrize("name", ["cpu", "best", "paper"])
def test_recipes_are_valid(name):
    assert params(name).student.backbone.startswith("vit_")


def test_studies_add_runs_that_change_only_what_they_name(file):
    for name in ("ablation", "cnn", "scratch", "seeds", "folds", "ensembles"):
        update_params(study(name, load_params(file)), file)
    settings = load_params(file)
    plain = settings.run("variants", "plain")
    assert {key for key, value in vars(plain.student).items() if value != getattr(settings.student, key)} == {
        "face_size",
        "emotion_weight",
    }
    assert settings.run("baselines", "scratch-by-image").split.by == "image"
    assert settings.run("baselines", "vgg16").cnn.lr == 0.001
    assert settings.run("variants", "plain-seed1").student.seed == 1
    assert "student-fold0" not in settings.ensembles["mean"].runs
    update_params(study("none", settings), file)
    assert load_params(file) == load_params(ROOT / "params.yaml")
