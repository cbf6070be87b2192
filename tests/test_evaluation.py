import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.neighbors import NearestNeighbors

from vitdd.data.splits import STATE_FARM_TEST
from vitdd.errors import UserError
from vitdd.evaluation import metrics, neighbours
from vitdd.evaluation.calibration import fit_temperature
from vitdd.evaluation.combine import combine
from vitdd.evaluation.comparison import compare, markdown
from vitdd.evaluation.config import Ensemble
from vitdd.evaluation.ensembles import build_ensemble
from vitdd.evaluation.predictions import Predictions
from vitdd.labels import ACTIVITIES


def run(right, drivers=STATE_FARM_TEST, by="driver"):
    """Eight safe test frames, of which the first `right` are judged so, and one unlabelled frame."""
    rows = pl.DataFrame({"path": [f"x/{i}.jpg" for i in range(9)], "driver": [*drivers, None]})
    rows = rows.with_columns(activity=pl.Series(["safe"] * 8 + [None]), split=pl.Series(["test"] * 8 + ["unlabelled"]))
    data = {
        "layout": "state-farm",
        "synthetic": False,
        "split_by": by,
        "frames": {"train": 50, "test": 8},
        "drivers": {"test": drivers},
    }
    info = {"classes": list(ACTIVITIES), "data": data, "backbone": "net", "parameters": 1e6}
    return Predictions(rows, 0.01 + 0.9 * np.eye(10)[(np.arange(9) >= right).astype(int)], info)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 999), st.integers(2, 6), st.integers(2, 60))
def test_metrics_agree_with_scikit_learn(seed, classes, count):
    rng = np.random.default_rng(seed)
    probabilities, labels = rng.dirichlet(np.ones(classes), count), rng.integers(0, classes, count)
    ours, predicted, every = metrics.scores(probabilities, labels), probabilities.argmax(1), range(classes)
    assert ours["accuracy"] == pytest.approx(reference.accuracy_score(labels, predicted))
    assert ours["balanced_accuracy"] == pytest.approx(reference.balanced_accuracy_score(labels, predicted))
    assert ours["nll"] == pytest.approx(reference.log_loss(labels, probabilities, labels=every))
    assert (
        metrics.confusion(probabilities, labels) == reference.confusion_matrix(labels, predicted, labels=every)
    ).all()


def test_ece_on_a_worked_case():
    probabilities = np.array([[0.9, 0.1], [0.9, 0.1], [0.3, 0.7], [0.3, 0.7]])
    assert metrics.scores(probabilities, np.array([0, 1, 1, 1]))["ece"] == pytest.approx((0.4 + 0.3) / 2)


def test_the_temperature_undoes_overconfidence_and_is_sane_without_mistakes():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.05)
    certain = 6 * np.eye(4)[labels[:98]]
    assert metrics.softmax(certain / fit_temperature(certain, labels[:98])).max() == pytest.approx(0.99)


def test_intervals_resample_drivers_not_frames():
    drivers = np.repeat(["a", "b", "c", "d"], 500)
    probabilities = np.eye(2)[(drivers == "d").astype(int)]
    low, high = metrics.intervals(probabilities, np.zeros(2000, int), drivers)["accuracy"]
    assert (low, high) == (0.25, 1)  # Resampling frames would give about 0.73 to 0.77.


def test_means_on_a_worked_case():
    members = np.array([[[0.8, 0.1, 0.1]], [[0.5, 0.3, 0.2]], [[0.2, 0.2, 0.6]]])
    assert combine(members, "mean", np)[0] == pytest.approx([0.5, 0.2, 0.3])
    assert combine(members, "trimmed", np)[0] == pytest.approx(np.array([0.5, 0.2, 0.2]) / 0.9)


def test_neighbour_smoothing(monkeypatch):
    features = np.array([[1, 0], [9, 1], [0, 1], [1, 9]])
    assert neighbours.smooth(np.array([[1.0], [0.5], [0.2], [0.0]]), features, 2)[:, 0] == pytest.approx(
        [0.75, 0.75, 0.1, 0.1]
    )
    monkeypatch.setattr(neighbours, "BLOCK", 700)
    rng = np.random.default_rng(0)
    features, probabilities = rng.normal(size=(100, 8)), rng.random((100, 3))
    nearest = NearestNeighbors(n_neighbors=10, metric="cosine").fit(features).kneighbors(features)[1]
    assert neighbours.smooth(probabilities, features, 10) == pytest.approx(probabilities[nearest].mean(1))


def test_an_ensemble_writes_a_submission_and_refuses_other_splits(tmp_path):
    for name, member in {"a": run(9), "b": run(0), "other": run(9, list("abcdefgh"))}.items():
        member.write(tmp_path / name)
    build_ensemble(Ensemble(runs=["a", "b"]), tmp_path, tmp_path / "mean")
    submission = pl.read_csv(tmp_path / "mean/submission.csv")
    assert submission.columns == ["img", *(f"c{i}" for i in range(10))]
    assert submission.row(0)[:3] == ("8.jpg", pytest.approx(0.46), pytest.approx(0.46))
    with pytest.raises(UserError, match="different splits"):
        build_ensemble(Ensemble(runs=["a", "other"]), tmp_path, tmp_path / "bad")


def test_the_comparison_summarises_seeds_and_cites_only_the_same_split():
    smoothed = run(8)
    smoothed.info["neighbours"] = 10
    text = markdown(compare({"student": run(8), "student-seed1": run(4), "knn": smoothed}))
    assert "| student, mean of 2 seeds | net | 1.0M | state-farm sample | by driver | 0.750 ± 0.354 |" in text
    assert "knn (uses other test frames)" in text and "0.925" in text
    assert "published" not in markdown(compare({"student": run(8, list("abcdefgh")), "image": run(8, by="image")}))
