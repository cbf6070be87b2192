"""ViT-DD: one Vision Transformer over a frame and a face, with a class token for each task."""

import copy
from typing import Any

import torch
from timm.layers import resample_abs_pos_embed
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional as F

from vitdd.base.errors import UserError
from vitdd.models.base import Model, Outputs, Spec, create_backbone, is_transformer
from vitdd.models.blocks import run_block


class ViTDD(Model):
    """Token order: activity, emotion, registers, frame patches, face patches.

    Without a face and emotions it is a plain ViT, which is how the teacher uses it.
    """

    def __init__(self, spec: Spec, pretrained: bool) -> None:
        vit = _plain_vit(spec, pretrained)
        super().__init__(spec, vit.pretrained_cfg)
        width = vit.embed_dim
        self.grid: tuple[int, int] = vit.patch_embed.grid_size
        self.frame_proj = vit.patch_embed.proj
        self.norm_pre, self.blocks, self.norm = vit.norm_pre, vit.blocks, vit.norm
        self.head = nn.Linear(width, len(spec.classes))
        self.head_emotion = nn.Linear(width, spec.emotions) if spec.emotions else None
        self.head_pose = nn.Linear(width, 2) if spec.pose else None
        for head in filter(None, (self.head, self.head_emotion, self.head_pose)):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

        # Where the position embedding has slots for the prefix tokens, fold them into the tokens.
        positions = vit.pos_embed.detach()
        prefix = torch.cat([t for t in (vit.cls_token, vit.reg_token) if t is not None], 1).detach()
        if not vit.no_embed_class:
            prefix, positions = prefix + positions[:, : prefix.shape[1]], positions[:, prefix.shape[1] :]
        tokens = prefix[:, :1].repeat(1, 2 if spec.emotions else 1, 1)
        tokens[:, 1:] += 0.02 * torch.randn_like(tokens[:, 1:])  # Equal tokens would attend alike.
        self.class_tokens = nn.Parameter(tokens)
        self.registers = _parameter(prefix[:, 1:]) if prefix.shape[1] > 1 else None
        self.frame_pos = _parameter(positions)

        if spec.face_size:
            side = spec.face_size // self.frame_proj.stride[0]
            self.face_proj = copy.deepcopy(self.frame_proj)
            if not spec.copy_face_projection:
                self.face_proj.reset_parameters()
            self.face_pos = _parameter(resample_abs_pos_embed(positions, [side, side], list(self.grid), 0))

    def tokens(self, frame: Tensor, face: Tensor | None) -> Tensor:
        """(B, tokens, width). The face crop is averaged down to the model's face size."""
        parts = [t.expand(frame.shape[0], -1, -1) for t in (self.class_tokens, self.registers) if t is not None]
        patches = self.frame_proj(self.normalise(frame)).flatten(2).mT
        parts.append(patches + self.frame_pos)
        if self.spec.face_size:
            assert face is not None
            face = F.avg_pool2d(face, face.shape[-1] // self.spec.face_size)
            parts.append(self.face_proj(self.normalise(face)).flatten(2).mT + self.face_pos)
        # Under autocast this keeps the residual stream in bf16.
        tokens: Tensor = self.norm_pre(torch.cat([part.to(patches.dtype) for part in parts], 1))
        return tokens

    def forward(self, frame: Tensor, face: Tensor | None = None) -> Outputs:
        """`logits` (B, classes) and `features` (B, width); `emotion` (B, 8) and `pose` (B, 2) if it has them."""
        x = self.tokens(frame, face)
        *body, last = self.blocks
        for block in body:
            x = run_block(block, x)
        # Only the class tokens are read out, so the last block computes no others.
        x = run_block(last, x, self.class_tokens.shape[1])
        with torch.autocast(x.device.type, enabled=False):
            x = self.norm(x.float())
            outputs = {"logits": self.head(x[:, 0]), "features": x[:, 0]}
            if self.head_emotion is not None:
                outputs["emotion"] = self.head_emotion(x[:, 1])
            if self.head_pose is not None:
                outputs["pose"] = self.head_pose(x[:, -1])
        return outputs

    def lower_frozen(self) -> None:
        for parameter in self.blocks.parameters():
            if not parameter.requires_grad:
                parameter.data = parameter.data.bfloat16()


def _parameter(values: Tensor) -> nn.Parameter:
    """A copy laid out as its gradient will be, which a slice's plain clone is not."""
    return nn.Parameter(values.clone(memory_format=torch.contiguous_format))


def is_plain_vit(name: str) -> bool:
    """Whether ViT-DD can be built on this backbone."""
    if not is_transformer(name):
        return False
    with torch.device("meta"):
        vit = create_backbone(name, False)
    plain = type(vit.blocks[-1]) is Block and not hasattr(vit.patch_embed, "backbone")
    return plain and vit.cls_token is not None and vit.pos_embed is not None


def _plain_vit(spec: Spec, pretrained: bool) -> Any:
    if not is_plain_vit(spec.backbone):
        raise UserError(
            f"{spec.backbone} is not a plain ViT with a class token. Use one such as vit_small_patch14_dinov2.lvd142m."
        )
    vit = create_backbone(spec.backbone, pretrained, img_size=spec.input_size)
    patch = vit.patch_embed.patch_size[0]
    if any(side % patch for side in (*spec.input_size, spec.face_size)):
        raise UserError(
            f"{spec.backbone} has {patch}-pixel patches, which do not tile an input of {list(spec.input_size)} "
            f"and a face of {spec.face_size}. Make the sizes in params.yaml multiples of {patch}."
        )
    return vit
