import polars as pl
from helpers import one_line_error, shell
from PIL import Image

from vitdd.base import paths
from vitdd.store.manifests import read_manifest, write_manifest


def test_filters_and_export(built, tmp_path):
    table = pl.read_parquet(built / paths.PSEUDO_LABELS)
    floor = table.filter(pl.col("face_score") > 0)["emotion_confidence"].median()
    for options, expected in (
        (["--no-face"], table.filter(emotion="no_face")),
        (
            ["--driver", "D01", "--driver", "d02", "--activity", "drink"],
            table.filter(pl.col("driver") < "d03", activity="drink"),
        ),
        (
            ["--min-confidence", floor],
            table.filter(pl.col("emotion_confidence") >= floor, pl.col("emotion") != "no_face"),
        ),
    ):
        printed = shell(built, "vitdd", "inspect", *options, "--out", tmp_path / "out.parquet").stdout
        assert printed.startswith(f"{len(expected)} of 210 frames (synthetic)")
        assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)
    assert "Choose from: neutral" in one_line_error(shell(built, "vitdd", "inspect", "--emotion", "glad", ok=False))


def test_a_past_commit_and_what_changed_since(workspace):
    table, info = read_manifest(paths.PSEUDO_LABELS)
    missing = (table["emotion"] == "no_face").sum()
    write_manifest(paths.PSEUDO_LABELS, table.with_columns(pl.col("emotion").replace("no_face", "=sad")), info)
    (paths.FACES / "pixels.u8").unlink()

    printed = shell(workspace, "vitdd", "inspect", "--diff", "HEAD", "--out", "changed.csv").stdout
    assert f"{missing} of 210 changed emotion" in printed
    assert pl.read_csv("changed.csv").select("emotion_before", "emotion").rows() == [("no_face", "'=sad")] * missing

    shell(workspace, "vitdd", "inspect", "--rev", "HEAD", "--face", "--sheet", "sheet.png", "--limit", 11)
    assert Image.open("sheet.png").crop((6, 182, 118, 294)).convert("L").entropy() > 5  # the eleventh face
    assert "sheet.png" not in shell(workspace, "git", "status", "--short").stdout
    assert "dvc exp list" in one_line_error(shell(workspace, "vitdd", "inspect", "--rev", "nope", ok=False))


def test_explain(built, tmp_path):
    Image.new("RGB", (50, 80)).save(tmp_path / "black.png")
    assert "blocked" in shell(built, "vitdd", "explain", tmp_path / "black.png", "--out", tmp_path / "maps.svg").stdout
    drawn = (tmp_path / "maps.svg").read_text()
    assert drawn.count("<image") == 8 and "Layer 6" in drawn and "Rollout" in drawn
