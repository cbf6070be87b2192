"""One-input models: any timm network, and the CNN study's network from scratch."""

from typing import Any, Self

from torch import Tensor, nn
from torch.nn import functional as F

from vitdd.models.base import Model, Outputs, Spec, create_backbone, is_transformer

SCRATCH = "scratch"


class Classifier(Model):
    """It ignores `face`, so that it fits wherever the student does."""

    def __init__(self, spec: Spec, pretrained: bool) -> None:
        body: Any
        native_size = None
        if spec.backbone == SCRATCH:
            body, width = _scratch_cnn(*spec.input_size)
            super().__init__(spec, {"mean": [0.5] * 3, "std": [0.25] * 3})
        else:
            size = {"img_size": spec.input_size} if is_transformer(spec.backbone) else {}
            body = create_backbone(spec.backbone, pretrained, **size)
            width = body.head_hidden_size
            if not size and body.pretrained_cfg.get("fixed_input_size"):
                native_size = body.pretrained_cfg["input_size"][1:]
            super().__init__(spec, body.pretrained_cfg)
        self.body, self.native_size = body, native_size
        extra = [nn.Dropout(0.3), nn.BatchNorm1d(width), nn.Linear(width, 256), nn.ReLU()] if spec.extra_head else []
        self.head = nn.Sequential(*extra, nn.Linear(256 if extra else width, len(spec.classes)))

    def forward(self, frame: Tensor, face: Tensor | None = None) -> Outputs:
        """`logits` (B, classes) and `features` (B, width)."""
        frame = self.normalise(frame)
        if self.native_size:  # Such networks as Swin take only the size that they were built for.
            frame = F.interpolate(frame, self.native_size, mode="bilinear")
        features = self.body(frame)
        return {"logits": self.head(features).float(), "features": features.float()}

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # A frozen body keeps its batch-norm statistics too.
        self.body.train(mode and any(p.requires_grad for p in self.body.parameters()))
        return self


def _scratch_cnn(height: int, width: int) -> tuple[nn.Module, int]:
    layers: list[nn.Module] = []
    for before, after, stride in ((3, 32, 2), (32, 64, 1), (64, 128, 1)):
        layers += [nn.Conv2d(before, after, 3, stride, 1), nn.MaxPool2d(2), nn.BatchNorm2d(after), nn.ReLU()]
    cells = ((height + 1) // 16) * ((width + 1) // 16)
    layers += [nn.Flatten(), nn.Dropout(0.3), nn.Linear(128 * cells, 256), nn.ReLU()]
    return nn.Sequential(*layers), 256
