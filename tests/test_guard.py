import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import frames, split_config
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps

from vitdd.base.errors import UserError
from vitdd.demo.cabin import draw_scene
from vitdd.demo.people import Look
from vitdd.media.fingerprints import fingerprint
from vitdd.models.base import Spec
from vitdd.models.weights import build, save_model
from vitdd.runs.common.lineage import trace
from vitdd.store import copies
from vitdd.store.copies import as_words, find_copies
from vitdd.store.listing import Origin
from vitdd.store.record import read_record
from vitdd.store.splits import split_frames

ORIGIN = Origin("table", ["a", "b"], "unknown", False)
MODEL = build(Spec("classifier", "scratch", ["a", "b"], [16, 16]))


def saved_again(image, quality):
    file = io.BytesIO()
    image.save(file, "jpeg", quality=quality)
    return Image.open(file)


COPIES = {
    "mirrored": ImageOps.mirror,
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "gamma": lambda image: image.point(lambda level: round(255 * (level / 255) ** 0.8)),
    "grey": lambda image: image.convert("L"),
    "squeezed": lambda image: saved_again(image.resize((160, 160)), 40),
    "all at once": lambda image: saved_again(ImageOps.mirror(ImageEnhance.Brightness(image).enhance(1.1)), 60),
}


def found(queries, originals):
    return find_copies(*(as_words(map(fingerprint, images)) for images in (queries, originals))).tolist()


def assert_only_copies_are_found(images, of_other_drivers):
    for name, change in COPIES.items():
        assert found(map(change, images), images) == list(range(len(images))), name
    assert set(found(of_other_drivers, images)) == {-1}


def test_drawn_copies_are_found_and_other_drivers_in_the_same_cabin_are_not():
    rng = np.random.default_rng(0)
    scenes = [draw_scene(Look.random(rng), "safe", "neutral", rng) for _ in range(40)]
    assert_only_copies_are_found(scenes[:20], scenes[20:])
    assert fingerprint(Image.new("RGB", (64, 48), "grey")) is None


def test_real_copies_are_found_and_other_drivers_are_not(real_data):
    rows = pl.read_csv(real_data / "state-farm/driver_imgs_list.csv")
    ours = pl.col("subject") < "p040"

    def images(table):
        return [Image.open(real_data / "state-farm/imgs/train" / code / name) for _, code, name in table.rows()]

    assert_only_copies_are_found(images(rows.filter(ours)[::40]), images(rows.filter(~ours)[::10]))


def flipped(words, bits, rng):
    mask = rng.permuted(np.tile(np.arange(512) < bits, (len(words), 1)), axis=1)
    return words ^ np.packbits(mask, axis=1).view(np.uint64)


def test_a_fixed_camera_does_not_make_the_search_quadratic_or_blind(monkeypatch):
    """All frames lie in one tight cluster, where searching by buckets would compare all pairs."""
    rng, compared, count = np.random.default_rng(0), [], np.bitwise_count
    originals = flipped(np.zeros((20_000, 8), np.uint64), 40, rng)
    queries = flipped(originals[:2000], 16, rng)
    monkeypatch.setattr(np, "bitwise_count", lambda words: compared.append(len(words)) or count(words))
    assert (find_copies(queries, originals) == np.arange(2000)).mean() > 0.99
    assert sum(compared) == 2 * copies.WINDOW * copies.ORDERINGS * len(queries)


@given(st.integers(0, 999))
def test_an_answer_depends_on_neither_order_nor_company(seed):
    rng = np.random.default_rng(seed)
    originals = flipped(np.zeros((200, 8), np.uint64), 20, rng)
    queries = flipped(originals[:50], copies.NEAR, rng)
    assert ((find_copies(queries, originals) >= 0)[:9] == (find_copies(queries[:9], originals[::-1]) >= 0)).all()


def train(path, split, ancestors):
    about = trace(split, ancestors)
    save_model(path, MODEL, about | {"settings": {}, "hardware": "", "history": []})


@given(
    seed=st.integers(0, 99),
    cohorts=st.lists(
        st.tuples(st.sets(st.integers(0, 11), min_size=3, max_size=4), st.booleans()), min_size=2, max_size=4
    ),
)
def test_fine_tuning_is_refused_exactly_when_any_ancestor_saw_a_held_out_driver(tmp_path_factory, seed, cohorts):
    """Each generation has its own few drivers, under their old ids or under new ones."""
    folder, everyone = tmp_path_factory.mktemp("models"), frames([3] * 12)
    ancestors, trained, tuned = [], set(), set()
    for generation, (cohort, renamed) in enumerate(cohorts):
        table = everyone.filter(pl.col("driver").is_in([f"d{number}" for number in cohort])).with_columns(
            person="driver"
        )
        if renamed:
            table = table.with_columns(pl.col("driver") + f" in study {'abcd'[generation]}")
        split = split_frames(table, ORIGIN, split_config(seed=seed))
        people = {name: set(split.part(name)["person"]) for name in ("train", "val", "test")}
        if people["test"] & (trained | tuned) or people["val"] & trained:
            with pytest.raises(UserError, match="would inflate scores"):
                train(folder / "refused", split, ancestors)
        else:
            train(folder / str(generation), split, ancestors)
            ancestors, trained, tuned = [folder / str(generation)], trained | people["train"], tuned | people["val"]


def test_other_frames_of_a_driver_are_known_by_the_id_however_spelled_but_not_across_published_sets(tmp_path):
    def split(layout, salt, spelling):
        table = frames([2] * 4, salt=salt).with_columns(pl.col("driver").str.replace("d", spelling))
        rules = split_config(test_drivers=[f"{spelling}{salt}"], val_drivers=[])
        return split_frames(table, replace(ORIGIN, layout=layout), rules)

    train(tmp_path / "model", split("state-farm", 0, "p00"), [])
    with pytest.raises(UserError, match="trained on p-1, now test drivers"):
        trace(split("folders", 1, "p-"), [tmp_path / "model"])
    train(tmp_path / "child", split("100-driver", 1, "p00"), [tmp_path / "model"])
    assert len(read_record(tmp_path / "child").seen.trained.drivers) == 6


def test_a_split_that_leaks_is_refused_before_training():
    split = split_frames(frames([4] * 5), ORIGIN, split_config())
    first_test_frame = pl.col("key") == split.part("test")["key"][0]
    table = split.table.with_columns(split=pl.when(first_test_frame).then(pl.lit("train")).otherwise("split"))
    with pytest.raises(UserError, match="now test drivers"):
        trace(replace(split, table=table), [])
