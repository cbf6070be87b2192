"""Data sets as tools export them and people keep them."""

import json

import av
import numpy as np
import pillow_heif
import pytest
from helpers import one_line_error, picture, pictures, shell, stage, vitdd_json, write
from PIL import Image

from vitdd.workspace.settings import update_params

OWN = [f"{driver}/{name}/{driver}{name}.jpg" for driver in ("ann", "bob", "cy", "di") for name in ("safe", "eat")]
EMOTIONS = ["surprise", "fear", "disgust", "happy", "sad", "anger", "neutral"]


def check(folder):
    return vitdd_json(folder, "check", ".", "--json")


def skipped(report):
    return [item["path"] for item in report["skipped"]]


@pytest.mark.parametrize("marker", ["no_label", "Unlabeled"])
def test_a_folder_of_unlabelled_images_is_no_class(tmp_path, marker):
    pictures(tmp_path, "safe/1.jpg", "eat/2.jpg", f"{marker}/3.jpg")
    report = check(tmp_path)
    assert report["classes"] == {"safe": 1, "eat": 1} and any(marker in note for note in report["notes"])


def studio_task(number, image, choices):
    results = [{"value": {"choices": choices}}] if choices else []
    return {"id": number, "data": {"image": image}, "annotations": [{"completed_by": 1, "result": results}]}


STUDIO = [
    ("/data/upload/1/1.jpg", ["safe"]),
    ("/data/local-files/?d=trip%202/1.jpg", ["Eat"]),
    ("/data/upload/1/0a1b2c3d-2.jpg", ["eat"]),
    ("s3://bucket/3.jpg", []),
]


@pytest.mark.parametrize("format", ["csv", "json"])
def test_label_studio(tmp_path, format):
    pictures(tmp_path, "upload/1/1.jpg", "trip 2/1.jpg", "2.jpg", "3.jpg")
    rows = "".join(f"{i},1,{''.join(choices)},{i},{image}\n" for i, (image, choices) in enumerate(STUDIO))
    exports = {
        "csv": "annotation_id,annotator,choice,id,image\n" + rows,
        "json": json.dumps([studio_task(number, *task) for number, task in enumerate(STUDIO)]),
    }
    write(tmp_path / f"export.{format}", exports[format])
    report = check(tmp_path)
    assert report["classes"] == {"safe": 1, "eat": 2} and skipped(report) == ["3.jpg"]


def test_roboflows_table_of_zeros_and_ones(tmp_path):
    for split in ("train", "valid", "test"):
        pictures(tmp_path / split, "1.jpg", "2.jpg", "3.jpg")
        write(tmp_path / split / "_classes.csv", "filename, safe, eat\n1.jpg, 1, 0\n2.jpg, 0, 1\n3.jpg, 1, 1\n")
    report = check(tmp_path)
    assert report["classes"] == {"safe": 3, "eat": 3} and report["splits"] == {"train": 2, "val": 2, "test": 2}
    assert len(report["disagreements"]) == 3


@pytest.mark.parametrize("above", ["", "DATASET/"])
def test_raf_db_as_tables_of_bare_names(tmp_path, above):
    for split, numbers in (("train", [*range(1, 8), 4]), ("test", range(1, 8))):
        pictures(tmp_path, *(f"{above}{split}/{i}.jpg" for i in range(len(numbers))))
        write(
            tmp_path / f"{split}_labels.csv", "image,label\n" + "".join(f"{i}.jpg,{n}\n" for i, n in enumerate(numbers))
        )
    report = check(tmp_path)
    assert report["classes"] == dict.fromkeys(EMOTIONS, 2) | {"happy": 3}
    assert report["splits"] == {"train": 8, "test": 7}


def test_a_table_of_bare_names_beside_its_folder(tmp_path):
    pictures(tmp_path, "train/1.jpg", "train/2.jpg", "test/1.jpg")
    write(tmp_path / "train.csv", "image,label\n1.jpg,safe\n2.jpg,eat\n")
    report = check(tmp_path)
    assert report["classes"] == {"safe": 1, "eat": 1} and "test/1.jpg, have no label" in " ".join(report["notes"])


@pytest.mark.parametrize(("bits", "colour"), [(10, False), (12, False), (10, True)])
def test_sixteen_bit_files_that_use_fewer_are_refused_for_their_range(tmp_path, bits, colour):
    pictures(tmp_path, *OWN)
    levels = np.asarray(Image.open(tmp_path / OWN[0])).astype(np.uint16) << (bits - 8)
    if colour:  # Pillow cannot write 16-bit colour.
        with av.open(str(tmp_path / "ann/safe/deep.png"), "w") as file:
            stream = file.add_stream("png", width=40, height=30, pix_fmt="rgb48be")
            file.mux(stream.encode(av.VideoFrame.from_ndarray(levels, "rgb48le")) + stream.encode())
    else:
        Image.fromarray(levels[..., 0]).save(tmp_path / "ann/safe/deep.png")
    (item,) = check(tmp_path)["skipped"]
    assert f"only {bits} bits" in item["reason"]


def test_heif_is_read_and_other_formats_are_named(tmp_path):
    pictures(tmp_path, *OWN)
    for name in ("1.HEIC", "2.heif"):
        pillow_heif.from_pillow(Image.open(tmp_path / OWN[0]).resize((64, 64))).save(tmp_path / "ann/safe" / name)
    write(tmp_path / "ann/safe/3.CR2", "raw")
    report = check(tmp_path)
    assert report["images"] == len(OWN) + 2 and "1 .cr2 files are left out" in " ".join(report["notes"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ann/safe/@eaDir/annsafe.jpg/SYNOPHOTO_THUMB_M.jpg", None),
        ("#recycle/safe/old.jpg", None),
        ("gps.csv", "time,lat,lon\n0,48.1,11.5\n"),
        ("ann/gps.csv", "image,lat\nannsafe.jpg,48.1\nanneat.jpg,48.1\nother.jpg,48.2\n"),
        ("mine.csv", "path,emotion\nannsafe.jpg,sad\nanneat.jpg,sad\nbobeat.jpg,happy\n"),
        ("notes.csv", "\udcff\udcfeb\0a\0d\0"),
    ],
)
def test_stray_files_change_nothing(tmp_path, name, text):
    pictures(tmp_path, *OWN)
    clean = check(tmp_path)
    if text:
        (tmp_path / name).write_bytes(text.encode(errors="surrogateescape"))
    else:
        picture(tmp_path / name)
    assert check(tmp_path) | {"notes": []} == clean | {"notes": []}


def test_a_table_of_drivers_with_a_column_of_emotions_is_still_of_drivers(tmp_path):
    pictures(tmp_path, "1.jpg", "2.jpg")
    write(tmp_path / "labels.csv", "path,class,emotion\n1.jpg,safe,sad\n2.jpg,eat,happy\n")
    assert check(tmp_path)["classes"] == {"safe": 1, "eat": 1}


def test_use_says_at_once_that_no_image_can_be_read(workspace, tmp_path):
    for path in OWN:
        write(tmp_path / "data" / path, "not a picture")
    assert "can be read" in one_line_error(shell(workspace, "vitdd", "use", "--data", tmp_path / "data", ok=False))


def test_a_table_that_may_hold_the_labels_is_not_passed_over(tmp_path):
    pictures(tmp_path, *OWN)
    write(tmp_path / "what.csv", "path,doing\n" + "".join(f"{path},{'xy'[i % 2]}\n" for i, path in enumerate(OWN)))
    assert "no header with the columns" in one_line_error(shell(tmp_path, "vitdd", "check", ".", ok=False))


@pytest.mark.parametrize("above", [("", ""), ("train/", "test/")])
def test_drivers_named_val_and_dev(tmp_path, above):
    for prefix, driver in ((above[0], "Val"), (above[0], "ann"), (above[0], "bob"), (above[1], "Dev")):
        pictures(tmp_path / f"{prefix}{driver}", "safe/1.jpg", "eat/1.jpg")
    assert list(check(tmp_path)["images_by_driver"]) == ["ann", "bob", "dev", "val"]


def test_contempt_is_counted_and_does_not_stop_the_stage(workspace, tmp_path):
    pictures(tmp_path / "faces", *(f"{name}/1.jpg" for name in (*EMOTIONS, "contempt")))
    assert skipped(check(tmp_path / "faces")) == ["contempt/1.jpg"]
    update_params({"ingest_faces.data": str(tmp_path / "faces")})
    assert "1 skipped" in stage(workspace, "ingest_faces").stdout
