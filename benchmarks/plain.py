"""The baselines: ViT-DD and its loader, written plainly on timm and torchvision."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from PIL import Image
from timm.data.auto_augment import auto_augment_transform
from torch import Tensor, nn
from torchvision import transforms as T


class PlainViTDD(nn.Module):
    """Only speed is measured, so the weights are random."""

    def __init__(self, backbone: str, size: Sequence[int], face_size: int) -> None:
        super().__init__()
        vit: Any = timm.create_model(backbone, img_size=tuple(size), num_classes=0)
        self.vit: Any = vit
        width, patch = vit.embed_dim, vit.patch_embed.patch_size[0]
        for name, parameter in self.vit.named_parameters():
            parameter.requires_grad_(".attn." in name)
        self.face = nn.Conv2d(3, width, patch, patch) if face_size else None
        self.tokens = nn.Parameter(torch.zeros(1, 2 if face_size else 1, width))
        count = self.tokens.shape[1] + vit.patch_embed.num_patches + (face_size // patch) ** 2
        self.positions = nn.Parameter(torch.randn(1, count, width))
        self.head = nn.Linear(width, 10)

    def forward(self, frame: Tensor, face: Tensor) -> Tensor:
        parts = [self.tokens.expand(len(frame), -1, -1), self.vit.patch_embed(frame)]
        parts += [self.face(face).flatten(2).mT] if self.face else []
        x = self.vit.norm(self.vit.blocks(torch.cat(parts, 1) + self.positions))
        logits: Tensor = self.head(x[:, : self.tokens.shape[1]]).sum(1)
        return logits


class Jpegs(torch.utils.data.Dataset[tuple[Tensor, Tensor, int]]):
    """Decodes and augments a frame file and a face file for every example."""

    def __init__(self, frame: Path, face: Path, count: int, size: Sequence[int], face_size: int, train: bool) -> None:
        self.frame, self.face, self.count = frame, face, count
        crop = [T.CenterCrop(size)]
        if train:
            crop = [T.RandomCrop(size, 4, True, padding_mode="reflect"), T.RandomHorizontalFlip()]
            crop += [auto_augment_transform("3a", {}), T.ColorJitter(0.3, 0.3, 0.3)]
        tensor = [T.ToTensor(), T.Normalize(0.5, 0.5)]
        self.frames = T.Compose([T.Resize(size[0], T.InterpolationMode.BICUBIC), *crop, *tensor])
        self.faces = T.Compose([T.Resize((face_size or 1,) * 2), *tensor])

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor, int]:
        return self.frames(Image.open(self.frame).convert("RGB")), self.faces(Image.open(self.face)), index % 10
