"""How unlike the training footage a frame is."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

SHRINKAGE = 0.1


class Novelty(nn.Module):
    """The Mahalanobis distance from a frame's unit-length features to the nearest class mean."""

    whiten: Tensor
    centres: Tensor

    def __init__(self, features: np.ndarray, groups: np.ndarray) -> None:
        super().__init__()
        unit = F.normalize(torch.from_numpy(features).double())
        index = torch.from_numpy(np.unique(groups, return_inverse=True)[1])
        members = F.one_hot(index).double()
        means = members.T @ unit / members.sum(0)[:, None]
        values, vectors = torch.linalg.eigh(torch.cov((unit - means[index]).T, correction=0))
        whiten = vectors / (values + SHRINKAGE * values.mean() + 1e-12).sqrt()
        self.register_buffer("whiten", whiten.float())
        self.register_buffer("centres", (means @ whiten).float())

    def forward(self, features: Tensor) -> Tensor:
        offsets = (F.normalize(features) @ self.whiten)[:, None] - self.centres
        return offsets.square().mean(2).amin(1).sqrt()


def threshold(scores: np.ndarray, margin: float) -> float:
    """A few validation drivers understate how much drivers differ, so it lies some way past their frames."""
    median, high = np.quantile(scores, [0.5, 0.95])
    return float(high + margin * (high - median))
