"""Building, saving and loading models, as safetensors with a checksum."""

import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn

from vitdd.base.errors import UserError
from vitdd.base.files import atomic, require
from vitdd.base.formats import stamp, unstamp
from vitdd.models.base import Model, Spec
from vitdd.models.classifier import Classifier
from vitdd.models.vitdd import ViTDD


def build(spec: Spec, pretrained: bool = False) -> Model:
    """With random weights, unless it is to start from the backbone's `pretrained` ones."""
    return ViTDD(spec, pretrained) if spec.kind == "vitdd" else Classifier(spec, pretrained)


def checksum(tensors: dict[str, Tensor]) -> int:
    """safetensors has none, so a damaged weight would load and give wrong answers."""
    total = 0
    for name in sorted(tensors):
        values = tensors[name].detach().cpu().contiguous().flatten()
        total = zlib.crc32(values.view(torch.uint8).numpy().data, total)
    return total


def save_tensors(path: Path, tensors: dict[str, Tensor], info: dict[str, Any]) -> None:
    """For models and checkpoints alike. `info` must be JSON."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic(path) as partial:
        partial.write_bytes(save(tensors, stamp({**info, "checksum": checksum(tensors)})))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and `info` of `save_tensors`, if the checksum holds."""
    damaged = UserError(f"{path} is damaged or is not a model. Restore it with `dvc pull --force`, or train it again.")
    try:
        with safe_open(require(path), "pt") as file:
            info = unstamp(file.metadata(), path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError, OSError, ValueError:
        raise damaged from None
    if info.pop("checksum") != checksum(tensors):
        raise damaged
    return tensors, info


def save_model(path: Path, model: Model, info: dict[str, Any]) -> None:
    """With its spec, so that `load_model` needs no settings."""
    save_tensors(path, model.state_dict(), {**info, "spec": asdict(model.spec)})


def load_model(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model in fp32, frozen and ready to predict, and what was saved with it."""
    tensors, info = load_tensors(path)
    model = build(Spec(**info.pop("spec")))
    model.load_state_dict(tensors)
    return model.requires_grad_(False).eval(), info


def start_from(model: Model, start: Model | Path) -> None:
    """Copy a trained model's weights. Classes are matched by name; new ones start fresh."""
    source = load_model(start)[0] if isinstance(start, Path) else start.cpu().float()
    own = model.state_dict()
    trained = source.state_dict() | _matched_head(source, model)
    if isinstance(source, ViTDD) and isinstance(model, ViTDD) and source.spec.backbone == model.spec.backbone:
        trained |= _matched_tokens(source, model)
    weights = {key: trained.get(key, fresh) for key, fresh in own.items()}
    if source.spec.backbone != model.spec.backbone or any(weights[key].shape != own[key].shape for key in own):
        spec = source.spec
        raise UserError(
            f"{start} holds {spec.backbone} for inputs of {spec.frame_size} and faces of {spec.face_size}. "
            "Use the same backbone and sizes in params.yaml to start from it."
        )
    model.load_state_dict(weights)


def _matched_head(source: Model, model: Model) -> dict[str, Tensor]:
    """The model's output layer, with the source's rows for the classes that both have."""
    name, ours = _output_layer(model)
    _, theirs = _output_layer(source)
    weight, bias = ours.weight.detach().clone(), ours.bias.detach().clone()
    if ours.in_features == theirs.in_features:
        for row, label in enumerate(model.spec.classes):
            if label in source.spec.classes:
                their_row = source.spec.classes.index(label)
                weight[row], bias[row] = theirs.weight[their_row], theirs.bias[their_row]
    return {f"{name}.weight": weight, f"{name}.bias": bias}


def _output_layer(model: Model) -> tuple[str, nn.Linear]:
    head = model.get_submodule("head")
    return [(name, layer) for name, layer in head.named_modules(prefix="head") if isinstance(layer, nn.Linear)][-1]


def _matched_tokens(source: ViTDD, model: ViTDD) -> dict[str, Tensor]:
    """The emotion token may come or go, and the frame and the face may have other sizes."""
    tokens = model.class_tokens.detach().clone()
    shared = min(tokens.shape[1], source.class_tokens.shape[1])
    tokens[:, :shared] = source.class_tokens[:, :shared]
    matched = {"class_tokens": tokens}
    matched["frame_pos"] = resample_abs_pos_embed(source.frame_pos, list(model.grid), list(source.grid), 0)
    if model.rotations is not None:  # They are not learned.
        matched["rotations"] = model.rotations
    if source.spec.face_size and model.spec.face_size:
        matched["face_pos"] = resample_abs_pos_embed(source.face_pos, [model.face_side] * 2, num_prefix_tokens=0)
    return matched
