"""Losses for the one training loop. Each is a mean over all frames, so that micro-batches add up."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from vitdd.models.base import Outputs
from vitdd.training.batches import Batch
from vitdd.training.examples import NO_LABEL

Loss = Callable[[Outputs, Batch], Tensor]


def supervised(label_smoothing: float, emotion_weight: float = 0) -> Loss:
    """Cross-entropy on the activity, mixed with that on the emotion where a batch has emotions."""

    def loss(outputs: Outputs, batch: Batch) -> Tensor:
        activity = F.cross_entropy(
            outputs["logits"], batch.label, ignore_index=NO_LABEL, reduction="none", label_smoothing=label_smoothing
        ).mean()
        if batch.emotion is None:
            return activity
        return (1 - emotion_weight) * activity + emotion_weight * F.cross_entropy(outputs["emotion"], batch.emotion)

    return loss


def distillation(labels: Loss, tutor: Callable[[Batch], Tensor], temperature: float, weight: float) -> Loss:
    """`tutor` gives log-probabilities for the very batch that the pupil sees."""

    def loss(outputs: Outputs, batch: Batch) -> Tensor:
        with torch.no_grad():
            target = (tutor(batch) / temperature).softmax(1)
        soft = F.kl_div((outputs["logits"] / temperature).log_softmax(1), target, reduction="batchmean")
        return weight * temperature**2 * soft + (1 - weight) * labels(outputs, batch)

    return loss
