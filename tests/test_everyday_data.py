"""Data sets as tools export them and people keep them, and mistakes as people make them."""

import json
import pickle
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import av
import numpy as np
import pillow_heif
import polars as pl
import pytest
from helpers import DRIVERS, one_line_error, picture, pictures, shell, stage, vitdd_json, write
from PIL import Image

from vitdd import Predictor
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


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ("[" * 2000 + "]" * 2000, "nested too deeply"),
        ("&loop {a: *loop}", "refers to itself"),
        ("{a: &a0 [x], " + ", ".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]" for i in range(12)) + "}", "repeats"),
        ("{2027-01-04: {epochs: 1}}", "in quotes"),
        ("{a: {seed: 2027-13-45}}", "in quotes"),
    ],
    ids=["deep", "loop", "repeats", "date", "bad date"],
)
def test_odd_yaml_gets_one_line(workspace, variants, message):
    params = workspace / "params.yaml"
    params.write_text(params.read_text().replace("variants: {}", f"variants: {variants}"))
    assert message in one_line_error(stage(workspace, "split", ok=False, timeout=30))


def test_a_download_that_is_cut_short_gets_one_line(workspace, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for header in {"X-Repo-Commit": "0" * 40, "ETag": '"a"', "Content-Length": "100000"}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()

        def log_message(self, *_):
            pass

    update_params({"teacher.pretrained": True, "teacher.backbone": "vit_tiny_patch16_224"})
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        result = stage(workspace, "teacher", ok=False, HF_HUB_OFFLINE="0", HF_HUB_ETAG_TIMEOUT="10", **hub)
        server.shutdown()
    assert "Could not download" in one_line_error(result)


def test_terminal_escapes_in_names_stay_text(workspace, tmp_path):
    data = tmp_path / "data"
    for driver in sorted((workspace / DRIVERS).glob("d*")):
        shutil.copytree(driver / "safe", data / f"{driver.name}\x1b[2J" / "safe")
        shutil.copytree(driver / "drink", data / f"{driver.name}\x1b[2J" / "drink\x1b]0;x\x07")
    assert "\x1b" not in shell(workspace, "vitdd", "use", "--data", data).stdout
    shell(workspace, "git", "checkout", "params.yaml")
    update_params({"ingest.data": str(data), "student.epochs": 1, "distill.epochs": 1})
    log = shell(workspace, "dvc", "repro")
    assert "\x1b]" not in log.stdout + log.stderr + (workspace / "reports/comparison.md").read_text()
    assert "drink?]0;x?" in "".join(ElementTree.parse("reports/figures/confusion.svg").getroot().itertext())


@pytest.mark.parametrize(("drivers", "remedy"), [(["ann"], "only one driver"), (["ann", "bob"], "val_drivers to []")])
def test_too_few_drivers_get_the_right_remedy(workspace, tmp_path, drivers, remedy):
    pictures(tmp_path / "data", *(path for path in OWN if path.split("/")[0] in drivers))
    assert remedy in one_line_error(shell(workspace, "vitdd", "use", "--data", tmp_path / "data", ok=False))
    if len(drivers) == 2:
        update_params({"split.val_drivers": []})
        assert "2 train, 0 val, 2 test" in shell(workspace, "vitdd", "use", "--data", tmp_path / "data").stdout


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("inspect --diff trunk", "no branch, commit or experiment 'trunk'. The branches are m"),
        (f"use --data {DRIVERS} --teacher artifacts/models/edge.onnx", "artifacts/teacher/model.safetensors"),
        (f"use --data {DRIVERS} --teacher artifacts/runs/student/model.safetensors", "not an emotion teacher"),
        (f"use --data {DRIVERS} --start-from artifacts/teacher/model.safetensors", "not a ViT-DD student"),
        (f"predict {DRIVERS}/d01 --model artifacts/edge/model.safetensors", "weights for training"),
        ("predict artifacts/demo/drive.mp4", "vitdd monitor artifacts/demo/drive.mp4"),
        ("explain artifacts/demo/drive.mp4", "vitdd monitor"),
    ],
)
def test_the_wrong_kind_of_thing_gets_the_right_remedy_at_once(workspace, command, remedy):
    assert remedy in one_line_error(shell(workspace, "vitdd", *command.split(), ok=False))
    assert not shell(workspace, "git", "status", "--short").stdout


FORK = """
import os, sys, vitdd
predictor = vitdd.Predictor("artifacts/models/vitdd.onnx")
expected = predictor(sys.argv[1])
if not os.fork():
    sys.exit(predictor(sys.argv[1]) != expected)
sys.exit(os.wait()[1] or predictor(sys.argv[1]) != expected)
"""


def test_a_predictor_works_after_a_fork(built):
    shell(built, sys.executable, "-c", FORK, DRIVERS / "d01/drink/0.jpg", timeout=30)


def test_a_predictor_can_be_pickled(built, tmp_path):
    model, image = shutil.copy(built / "artifacts/models/vitdd.onnx", tmp_path), built / DRIVERS / "d01/drink/0.jpg"
    predictor = Predictor(model, emotion=True)
    expected = predictor(image)
    (tmp_path / "vitdd.onnx").unlink()
    assert pickle.loads(pickle.dumps(predictor))(image) == expected


@pytest.mark.parametrize(
    "command",
    [
        "predict own --out own/labels.csv",
        "predict own --format kaggle --out own/labels.csv",
        "inspect --out own/labels.csv",
        "inspect --out artifacts/pseudo_labels.parquet",
        "inspect --sheet own/0.jpg",
        "explain own/0.jpg --out own/0.jpg",
        "explain own/0.jpg --out own/1.jpg",
    ],
)
def test_an_output_never_replaces_a_users_file(workspace, command):
    shutil.copytree(DRIVERS / "d01/safe", "own")
    write(workspace / "own/labels.csv", "path,class\n0.jpg,safe\n")
    before = (workspace / command.split()[-1]).read_bytes()
    assert "Choose another name" in one_line_error(shell(workspace, "vitdd", *command.split(), ok=False))
    assert (workspace / command.split()[-1]).read_bytes() == before


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_an_output_replaces_the_same_commands_earlier_one(built, tmp_path, name):
    for driver in ("d01", "d02"):
        shell(built, "vitdd", "predict", DRIVERS / driver, "--out", tmp_path / name)
    read = {"a.csv": pl.read_csv, "a.jsonl": pl.read_ndjson, "a.parquet": pl.read_parquet}[name]
    assert read(tmp_path / name)["path"].str.contains("d02").all()


def test_the_same_face_is_chosen_in_training_and_at_run_time_even_in_a_mirror(workspace, tmp_path):
    data, alone = shutil.copytree(DRIVERS, tmp_path / "data"), pl.read_parquet("artifacts/faces/manifest.parquet")
    first = alone.drop_nulls().row(0, named=True)
    box = [first[f"face_{corner}"] for corner in ("x0", "y0", "x1", "y1")] + np.array([-8, -8, 8, 8])
    passenger = Image.open(data / first["path"]).crop(box.round().tolist()).resize((96, 96))
    for file in data.glob("*/*/*.jpg"):
        image = Image.open(file)
        image.paste(passenger, (190, 30))
        image.save(file, quality=95)
    update_params({"ingest.data": str(data), "student.epochs": 1, "distill.epochs": 1})
    shell(workspace, "dvc", "repro", "export")

    faces = pl.read_parquet("artifacts/faces/manifest.parquet").drop_nulls()
    assert len(faces) > 0.9 * len(alone.drop_nulls()) and faces["face_center_x"].max() < 0.6
    predictor, crops = Predictor("artifacts/models/vitdd.onnx"), np.fromfile("artifacts/faces/pixels.u8", np.uint8)
    mirrored = []
    for path, row in faces.select("path", "row").rows()[::10]:
        image, crop = Image.open(data / path), crops.reshape(-1, 32, 32, 3)[row]
        assert (predictor.face(image) == crop).all()
        face = predictor.face(image.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
        if face.any():
            mirrored.append(abs(face[:, ::-1].astype(int) - crop).mean())
    assert len(mirrored) > 10 and np.median(mirrored) < 20
