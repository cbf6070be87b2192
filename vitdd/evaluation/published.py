"""Figures from Ma and Wang, arXiv 2209.09178, and when ours may stand beside them."""

from typing import Any

from vitdd.data.splits import STATE_FARM_TEST

# Accuracy and NLL.
PUBLISHED = {
    ("state-farm", "driver"): {"ViT-DD": (0.9251, 0.3972), "plain ViT": (0.9036, 0.5355)},
    ("state-farm", "image"): {"ViT-DD": (0.9963, 0.0171)},
    ("auc-v2", "driver"): {"ViT-DD": (0.9359, 0.2399), "plain ViT": (0.9092, 0.2895)},
}
STATE_FARM_FRAMES = 22424
AUC_TEST_FRAMES = 1123


def is_sample(data: dict[str, Any]) -> bool:
    return bool(data["layout"] == "state-farm" and sum(data["frames"].values()) < 0.99 * STATE_FARM_FRAMES)


def data_name(data: dict[str, Any]) -> str:
    return "synthetic" if data["synthetic"] else data["layout"] + " sample" * is_sample(data)


def published(data: dict[str, Any]) -> dict[str, tuple[float, float]]:
    """The paper's figures for this data set and split, if it has any."""
    frames = data["frames"]
    same = {
        ("state-farm", "driver"): data["drivers"]["test"] == STATE_FARM_TEST,
        ("state-farm", "image"): abs(frames["test"] / sum(frames.values()) - 0.3) < 0.01,
        ("auc-v2", "driver"): frames["test"] == AUC_TEST_FRAMES,
    }
    key = (data["layout"], data["split_by"])
    return PUBLISHED[key] if same.get(key) and not data["synthetic"] else {}
