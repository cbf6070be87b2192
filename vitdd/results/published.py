"""Figures from Ma and Wang, arXiv 2209.09178, and when ours may stand beside them."""

from vitdd.base.provenance import Provenance
from vitdd.store.splits import STATE_FARM_TEST

# Accuracy and NLL.
PUBLISHED = {
    ("state-farm", "driver"): {"ViT-DD": (0.9251, 0.3972), "plain ViT": (0.9036, 0.5355)},
    ("state-farm", "image"): {"ViT-DD": (0.9963, 0.0171)},
    ("auc-v2", "driver"): {"ViT-DD": (0.9359, 0.2399), "plain ViT": (0.9092, 0.2895)},
}
AUC_TEST_FRAMES = 1123


def published(data: Provenance) -> dict[str, tuple[float, float]]:
    """The paper's figures for this data set and split, if it has any."""
    setting = (data.layout, data.split_by)
    if data.synthetic or setting not in PUBLISHED:
        return {}
    if data.layout == "auc-v2":
        same_test = data.frames["test"] == AUC_TEST_FRAMES
    elif data.split_by == "driver":
        same_test = data.drivers["test"] == STATE_FARM_TEST
    else:
        same_test = abs(data.frames["test"] / data.all_frames - 0.3) < 0.01
    return PUBLISHED[setting] if same_test else {}
