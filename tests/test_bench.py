"""What a researcher leaves with: tables, doubtful labels, stacking, a tuned rate and live curves."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import DRIVERS, listed, one_line_error, params, shell, write
from test_self_training import CPU, road  # noqa: F401

from vitdd.base import paths
from vitdd.base.errors import UserError
from vitdd.evaluation.predictions import Predictions
from vitdd.evaluation.stacking import stack
from vitdd.results import table_formats
from vitdd.results.suspects import suspect_clips, suspect_frames
from vitdd.results.table import Trial, grouped
from vitdd.runs.baseline import train_baseline
from vitdd.runs.common.train import training
from vitdd.workspace.params import load_params

HOSTILE = "=[a_b & 5% $x^2$ #{\\}~|<b>运"


def sweep():
    def trial(name, lr, seed, val, test):
        return Trial(name, "student", {"lr": lr, "seed": seed, "epochs": 8}, {"val_nll": val, "nll": test}, data="d")

    return [
        trial("a0", 1e-3, 0, 0.5, 0.1),
        trial("a1", 1e-3, 1, 0.7, 0.1),
        trial("again", 1e-3, 1, 0.7, 0.1),
        trial(HOSTILE, 1e-4, 0, 0.3, 0.9),
        Trial("crash", "student", {"lr": 0.5, "seed": 0, "epochs": 8}, status="failed"),
    ]


def test_a_table_groups_seeds_ranks_by_validation_and_marks_failures():
    rows = list(csv.DictReader(io.StringIO(table_formats.as_csv(grouped(sweep())))))
    assert [(row["run"], row["lr"], row["runs"], row["status"]) for row in rows] == [
        (f"'{HOSTILE}", "0.0001", "1", ""),
        ("a0 a1", "0.001", "2", ""),
        ("crash", "0.5", "0", "1 failed"),
    ]
    assert not {"seed", "epochs"} & set(rows[0])
    assert "| a0, a1 | 0.001 | 2 |  | 0.600 ± 0.141 |" in table_formats.as_markdown(grouped(sweep()))


def test_names_stay_text_in_latex(tmp_path):
    latex = table_formats.as_latex(grouped(sweep()))
    assert r"={[}a\_b \& 5\% \$x\textasciicircum{}2\$ \#\{\textbackslash{}\}" in latex
    if not shutil.which("pdflatex"):
        pytest.skip("compiling needs pdflatex")
    for packages in ("booktabs", "booktabs,graphicx"):
        (tmp_path / "t.tex").write_text(
            f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n{latex}\\end{{document}}"
        )
        shell(tmp_path, "pdflatex", "-halt-on-error", "t.tex")
    assert "Overfull" not in (tmp_path / "t.log").read_text("latin-1")


def test_swapped_labels_and_a_mislabelled_clip_come_first(built):
    run = Predictions.read(built / paths.EDGE)
    frames = run.rows.select("key", "path", "driver", "split", "activity", time=0.0)
    run.probabilities = 0.9 * np.eye(10)[run.labels] + 0.01
    is_clip = (pl.col("driver") == pl.first("driver")) & (pl.col("activity") == "radio")
    is_stray = pl.col("key") == pl.col("key").filter(pl.col("activity") == "safe").last()
    spoiled = frames.with_columns(
        activity=pl.when(is_stray).then(pl.lit("drink")).when(is_clip).then(pl.lit("text_left")).otherwise("activity")
    )
    spoiled = spoiled.filter(
        frames.select((pl.col("driver") != pl.first("driver")) | (pl.col("activity") != "text_left")).to_series()
    )
    suspects = suspect_frames([run], spoiled)
    assert set(suspects["key"][:4]) == set(frames.filter(is_clip | is_stray)["key"]) and suspects["doubt"][4] < 0.1
    assert suspect_clips(suspects)["driver", "activity", "suggested"].rows() == [
        (frames["driver"][0], "text_left", "radio")
    ]


def test_only_the_labels_that_a_person_edits_are_corrected(workspace, tmp_path):
    shown = shell(workspace, "vitdd", "inspect", "--suspects", "--out", tmp_path / "doubts.csv").stdout
    assert "vitdd study labels" in shown
    table = pl.read_csv(tmp_path / "doubts.csv")
    first, second = table["key"][:2]
    table[0, "activity"], table[1, "activity"] = table["suggested"][0].title(), "unlabelled"
    table.write_csv(tmp_path / "doubts.csv")
    assert "corrects 2 labels" in shell(workspace, "vitdd", "use", "--activity-labels", tmp_path / "doubts.csv").stdout

    config = vars(load_params(paths.PARAMS).ingest)
    before, after = ({e.key: e.label for e in listed(DRIVERS, **given).entries} for given in ({}, config))
    assert after == {key: label for key, label in before.items() if key != second} | {first: table["suggested"][0]}
    again = shell(workspace, "vitdd", "inspect", "--suspects", "--out", tmp_path / "doubts.csv", ok=False)
    assert "corrections" in one_line_error(again)
    table.with_columns(activity=pl.lit("drnk")).write_csv(tmp_path / "doubts.csv")
    with pytest.raises(UserError, match="line 2 has the activity 'drnk'"):
        listed(DRIVERS, **config)


def test_stacking_learns_whom_to_trust_from_validation_frames_alone():
    rng = np.random.default_rng(0)
    labels, is_val = rng.integers(0, 3, 600), np.arange(600) < 300
    members = np.stack([0.4 * np.eye(3)[labels] + 0.2, 0.85 * np.eye(3)[rng.integers(0, 3, 600)] + 0.05])
    assert (members.mean(0).argmax(1) == labels).mean() < 0.5
    assert (stack(members, is_val, labels[is_val]).argmax(1) == labels)[~is_val].all()


def test_a_baseline_takes_the_rate_that_validation_prefers_and_its_curves_are_live(road, monkeypatch):  # noqa: F811
    monkeypatch.setattr("vitdd.runs.common.curves.WORTH_WATCHING_S", 0)
    shell(".", "git", "init")  # Without a commit, as `vitdd init` leaves it for a user who has no git identity.
    write(Path(".dvc/config"), "")
    config = replace(params().cnn, backbone="scratch", epochs=2, batch_size=16, lr_search=[1e-8, 1e-3], search_epochs=1)
    with training(CPU, "") as trainer:
        _, about = train_baseline("small", road[0], config, trainer)
    assert about["settings"]["lr"] == 1e-3
    curve = pl.read_csv(paths.LIVE / "plots/metrics/small/val_loss.tsv", separator="\t")
    assert curve.rows() == [(6 * row["epoch"], pytest.approx(row["val_loss"])) for row in about["history"]]
    assert not paths.PIPELINE.exists()
