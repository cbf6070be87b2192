import numpy as np
import pytest
from helpers import labels, pictures, write
from PIL import Image

from vitdd.base.errors import UserError
from vitdd.base.labels import EMOTIONS
from vitdd.ingest.emotions import read_emotions
from vitdd.ingest.pack import ingest
from vitdd.ingest.tree import Tree
from vitdd.store.listing import Skip
from vitdd.store.pixels import open_store


@pytest.mark.parametrize(
    "images", ["Manually_Annotated_Images", "Manually_Annotated_compressed/Manually_Annotated_Images"]
)
def test_affectnet_full_is_cropped_by_its_boxes(tmp_path, images):
    root = tmp_path / "data"
    pictures(root / images, "1/b.bmp", "1/c.TIFF", "1/null.jpg", "1/contempt.jpg")
    scene = Image.new("RGB", (100, 100), "blue")
    scene.paste("red", (10, 20, 40, 50))
    scene.save(root / images / "1/a.png")
    write(root / images / "1/empty.jpg", "")
    header = "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,expression,valence,arousal\n"
    rows = [("a.png", 6), ("b.bmp", 0), ("contempt.jpg", 7), ("empty.jpg", 1), ("gone.jpg", 1)]
    text = (
        "".join(f"1/{name},10,20,30,30,1;2;3,{label},0,0\n" for name, label in rows)
        + "1/null.jpg,NULL,NULL,NULL,NULL,NULL,1,0,0\n"
    )
    write(root / "Manually_Annotated_file_lists/training.csv", header + text)
    write(root / "Manually_Annotated_file_lists/validation.csv", "1/c.TIFF,0,0,20,20,1;2;3,3,0,0\n")
    ingest(root, read_emotions(Tree(root)), tmp_path / "store", (16, 16), 0.5, "emotion")
    store = open_store(tmp_path / "store")
    assert store.table.select("emotion", "official_split").rows() == [
        ("anger", "train"),
        ("neutral", "train"),
        ("surprise", "val"),
    ]
    assert (store.pixels[0] == (255, 0, 0)).all()


def test_affectnet_small(tmp_path):
    for folder, name, label in (("train_set", "0", "4"), ("val_set", "0", 2), ("train_set", "1", 7)):
        pictures(tmp_path, f"{folder}/images/{name}.jpg")
        (tmp_path / folder / "annotations").mkdir(exist_ok=True)
        np.save(tmp_path / folder / f"annotations/{name}_exp.npy", label)
    assert labels(read_emotions(Tree(tmp_path))) == {"train_set/images/0.jpg": "fear", "val_set/images/0.jpg": "sad"}


def test_affectnet_from_kaggle_reports_disagreements(tmp_path):
    pictures(tmp_path, "archive/Train/Anger/1.png", "archive/Test/happy/2.jpg", "archive/Train/Contempt/3.jpg")
    write(tmp_path / "archive/labels.csv", ",pth,label\n0,anger/1.png,surprise\n1,happy/2.jpg,happy\n")
    listing = read_emotions(Tree(tmp_path))
    assert labels(listing) == {"archive/Train/Anger/1.png": "anger", "archive/Test/happy/2.jpg": "happy"}
    assert listing.disagreements == [Skip("archive/Train/Anger/1.png", "labels.csv says surprise")]


@pytest.mark.parametrize("names", ["[Anger, Contempt, Happy]", "{0: Anger, 1: Contempt, 2: Happy}"])
def test_affectnet_yolo(tmp_path, names):
    write(tmp_path / "data.yaml", f"names: {names}")
    for number, split in enumerate(("train", "test", "valid")):
        pictures(tmp_path, f"{split}/images/a.b.png")
        write(tmp_path / f"{split}/labels/a.b.txt", f"{number} 0.5 0.5 1 1\n")
    assert read_emotions(Tree(tmp_path)).table().select("label", "official_split").rows() == [
        ("anger", "train"),
        ("happy", "val"),
    ]


def test_raf_db(tmp_path):
    pictures(
        tmp_path,
        "basic/Image/aligned/train_1_aligned.jpg",
        "basic/Image/aligned/test_1_aligned.jpg",
        "basic/Image/original/train_1.jpg",
    )
    write(tmp_path / "basic/EmoLabel/list_patition_label.txt", "train_1.jpg 1\ntest_1.jpg 7\n")
    assert read_emotions(Tree(tmp_path)).table().select("label", "official_split").rows() == [
        ("neutral", "test"),
        ("surprise", "train"),
    ]


@pytest.mark.parametrize(
    ("folders", "order", "expected"),
    [
        ("1234567", None, "surprise fear disgust happy sad anger neutral"),
        ("0123456", "fer2013", "anger disgust fear happy sad surprise neutral"),
        ("0123456", "affectnet", " ".join(EMOTIONS)),
        (["angry", "Happiness", "neutral"], None, "anger happy neutral"),
    ],
)
def test_folders(tmp_path, folders, order, expected):
    pictures(tmp_path, *(f"train/{folder}/1.jpg" for folder in folders))
    found = labels(read_emotions(Tree(tmp_path), order))
    assert [found[f"train/{folder}/1.jpg"] for folder in folders] == expected.split()


def test_folders_numbered_from_zero_are_ambiguous(tmp_path):
    pictures(tmp_path, *(f"{number}/1.jpg" for number in range(7)))
    with pytest.raises(UserError, match="--label-order"):
        read_emotions(Tree(tmp_path))
