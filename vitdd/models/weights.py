"""Building, saving and loading models, as safetensors with a checksum."""

import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from vitdd.errors import UserError
from vitdd.files import atomic, require, stamp, unstamp
from vitdd.models.base import Model, Spec
from vitdd.models.classifier import Classifier
from vitdd.models.vitdd import ViTDD


def build(spec: Spec, pretrained: bool = False) -> Model:
    return ViTDD(spec, pretrained) if spec.kind == "vitdd" else Classifier(spec, pretrained)


def checksum(tensors: dict[str, Tensor]) -> int:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data, total)
    return total


def save_tensors(path: Path, tensors: dict[str, Tensor], info: dict[str, Any]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic(path) as partial:
        partial.write_bytes(save(tensors, stamp({**info, "checksum": checksum(tensors)})))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    damaged = UserError(f"{path} is damaged or is not a model. Restore it with `dvc pull --force`, or train it again.")
    try:
        with safe_open(require(path), "pt") as file:
            info = unstamp(file.metadata(), path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, ValueError):
        raise damaged from None
    if info.pop("checksum") != checksum(tensors):
        raise damaged
    return tensors, info


def save_model(path: Path, model: Model, info: dict[str, Any]) -> None:
    save_tensors(path, model.state_dict(), {**info, "spec": asdict(model.spec)})


def load_model(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model in fp32, frozen and ready to predict, and what was saved with it."""
    tensors, info = load_tensors(path)
    model = build(Spec(**info.pop("spec")))
    model.load_state_dict(tensors)
    return model.requires_grad_(False).eval(), info


def start_from(model: Model, path: Path) -> None:
    """Copy a trained model's weights. Classes are matched by name; new ones start fresh."""
    source, _ = load_model(path)
    weights, own = source.state_dict(), model.state_dict()
    old, new = source.spec.classes, model.spec.classes
    shared = [name for name in new if name in old]
    for key in [key for key in own if key.startswith("head.") and key in weights][-2:]:
        head = own[key].clone()
        if head.shape[1:] == weights[key].shape[1:]:
            head[[new.index(name) for name in shared]] = weights[key][[old.index(name) for name in shared]]
        weights[key] = head
    if "class_tokens" in own and "class_tokens" in weights:  # The emotion token may come or go.
        count = min(own["class_tokens"].shape[1], weights["class_tokens"].shape[1])
        weights["class_tokens"] = torch.cat([weights["class_tokens"][:, :count], own["class_tokens"][:, count:]], 1)
    weights = {key: weights.get(key, value) for key, value in own.items()}
    if source.spec.backbone != model.spec.backbone or any(weights[key].shape != own[key].shape for key in own):
        spec = source.spec
        raise UserError(
            f"{path} holds {spec.backbone} for inputs of {spec.frame_size} and faces of {spec.face_size}. "
            "Use the same backbone and sizes in params.yaml to start from it."
        )
    model.load_state_dict(weights)
