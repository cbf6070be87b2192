"""Ready-made sets of runs, as changes to params.yaml."""

from typing import Any

from vitdd.base.paths import NONE
from vitdd.faces.config import PACKS
from vitdd.workspace.params import Params

# For AdamW. VGG has no batch norm, and needs lower ones; a head alone takes higher ones.
RATES, VGG_RATES, HEAD_RATES = [0.0003, 0.001, 0.003], [0.00002, 0.00006, 0.0002], [0.001, 0.003, 0.01]
# A larger network fits the frames in fewer epochs, and each of them costs more.
LONG = {"lr_search": RATES, "search_epochs": 2, "epochs": 24, "patience": 8}
MEDIUM = {"lr_search": RATES, "search_epochs": 1, "epochs": 14, "patience": 5}
SHORT = {"lr_search": RATES, "search_epochs": 1, "epochs": 8, "patience": 3}
CNNS: dict[str, dict[str, Any]] = {
    "mobilenet": {"backbone": "mobilenetv3_large_100.ra_in1k"} | LONG,
    "resnet50": {"backbone": "resnet50.a1_in1k"} | MEDIUM,
    "xception": {"backbone": "legacy_xception.tf_in1k"} | MEDIUM,
    "vgg16": {"backbone": "vgg16.tv_in1k"} | SHORT | {"lr_search": VGG_RATES},
}
HEAD_ONLY = SHORT | {"layers": "head", "lr_search": HEAD_RATES}
SCRATCH = {"backbone": "scratch", "pretrained": False}
LABEL_FOLDS = 3


def study(name: str, params: Params) -> dict[str, Any]:
    """The study's runs, by dotted key."""
    if name == "ablation":
        return _ablation(params)
    if name == "seeds":
        return {f"variants.student-seed{seed}": {"seed": seed} for seed in range(3) if seed != params.student.seed}
    if name == "folds":
        return {f"variants.student-fold{k}": {"split": {"fold": k}} for k in range(params.split.folds)}
    if name == "scratch":
        by_image = {"split": {"by": "image", "test_drivers": None, "val_drivers": None}}
        return {"baselines.scratch": SCRATCH, "baselines.scratch-by-image": SCRATCH | by_image}
    if name == "labels":
        return _label_check(params)
    if name == "self-training":
        return _self_training(params)
    if name == "cnn":
        return _cnn()
    if name == "ensembles":
        others = [run for run, changes in (params.variants | params.baselines).items() if "split" not in changes]
        return _ensembles("", ["student", *(run for run in others if run != "scratch")])
    assert name == "none"
    return {"variants": {}, "baselines": {}, "ensembles": {}}


def _cnn() -> dict[str, Any]:
    """Athaley et al.'s study. Each network gets its rate from validation, and stops early."""
    runs: dict[str, Any] = {"baselines.scratch": SCRATCH | LONG}
    names = [name for name, whole in CNNS.items() if name != "xception" or _downloads(whole["backbone"])]
    for name in names:
        runs[f"baselines.{name}"] = CNNS[name]
        runs[f"baselines.{name}-extra"] = CNNS[name] | {"extra_head": True}
        runs[f"baselines.{name}-head-only"] = CNNS[name] | HEAD_ONLY
    return runs | _ensembles("cnn-", [run for name in names for run in (name, f"{name}-extra")])


def _downloads(backbone: str) -> bool:
    """Some mirrors of the hub lack these weights, and the rest of the study should not stop at them."""
    from vitdd.models import hub

    if not (found := hub.downloads(backbone)):
        print(f"The weights of {backbone} do not download, so it is left out and will not be scored.")
    return found


def _ensembles(prefix: str, runs: list[str]) -> dict[str, Any]:
    methods: dict[str, dict[str, Any]] = {
        "mean": {},
        "trimmed": {"method": "trimmed"},
        "neighbours": {"method": "trimmed", "neighbours": 10},
        "stacking": {"method": "stacking"},
    }
    return {f"ensembles.{prefix}{name}": {"runs": [*runs]} | changes for name, changes in methods.items()}


def _validation_folds(name: str, changes: dict[str, Any], folds: int) -> dict[str, Any]:
    rules = {"folds": folds, "rotate": "val"}
    return {f"variants.{name}-fold{k}": changes | {"split": rules | {"fold": k}} for k in range(folds)}


def _label_check(params: Params) -> dict[str, Any]:
    """Short runs, of which one holds each training driver out. Longer ones would learn the wrong labels too."""
    quick = {"epochs": min(params.student.epochs, 2 * params.self_labels.epochs), "unlabelled_share": 0}
    return _validation_folds("labels", quick | {"mirror_average": False}, LABEL_FOLDS)


def _self_training(params: Params) -> dict[str, Any]:
    """On folds that leave the test drivers alone. Each arm adds one thing to the last."""
    arms: dict[str, dict[str, Any]] = {
        "labelled": {"unlabelled_share": 0},
        "one-member": {"self_labels": {"members": params.self_labels.members[:1]}},
        "ensemble": {},
    }
    folds = [_validation_folds(name, changes, params.split.folds) for name, changes in arms.items()]
    return {key: value for runs in folds for key, value in runs.items()}


def _ablation(params: Params) -> dict[str, Any]:
    """Each arm under two seeds, since one seed's luck is as large as any effect. The student is itself an arm."""
    arms: dict[str, dict[str, Any]] = {
        "plain": {"face_size": 0, "emotion_weight": 0, "pose_weight": 0},
        "face": {"emotion_weight": 0, "pose_weight": 0},
        "student": {},
        "emotion": {"emotion_weight": 0.3, "pose_weight": 0},
    }
    if params.faces.detector in PACKS or params.faces.detector_file != NONE:  # The cascade has no landmarks.
        arms["pose"] = {"pose_weight": 0.3}
    second = params.student.seed + 1
    runs = {name: changes for name, changes in arms.items() if changes}
    runs |= {f"{name}-seed{second}": changes | {"seed": second} for name, changes in arms.items()}
    return {f"variants.{name}": changes for name, changes in runs.items()}
