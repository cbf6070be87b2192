"""Choosing the device, the precision, and whether to compile."""

import ctypes
import os
import platform
import sys
import warnings
from dataclasses import dataclass, replace

import torch
import torch.distributed as dist

from vitdd.base.errors import UserError
from vitdd.base.installation import can_compile
from vitdd.base.nvidia import has_gpu
from vitdd.models.base import Model, has_depthwise_convolutions
from vitdd.training.config import Compute

# Compiling takes some 20 s, which a GPU wins back over about 200,000 frames of 224x224. A CPU gains too little.
COMPILE_PIXELS = 1e10
# Larger batches only fall out of a CPU's cache.
CPU_MICRO_BATCH = 32
# Training ViT-B in fp32 takes about 1,600 bytes of a GPU's memory for each pixel of a batch. This leaves some room.
BYTES_PER_PIXEL = 2000
PRECISIONS = {torch.bfloat16: "bf16", torch.float16: "fp16", None: "fp32"}


@dataclass(frozen=True)
class Hardware:
    """What this process runs on. `half` is the type of mixed precision; `rank` is its number among the `world`."""

    device: torch.device
    half: torch.dtype | None
    compile: str
    rank: int = 0
    world: int = 1

    @property
    def name(self) -> str:
        """Such as `2 x NVIDIA H100, bf16`."""
        name = "Apple's GPU" if self.device.type == "mps" else f"{torch.get_num_threads()} CPU threads"
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        if self.world > 1:
            name = f"{self.world} x {name}"
        return f"{name}, {PRECISIONS[self.half]}"

    def autocast(self, model: Model) -> torch.autocast:
        """Mixed precision, where the hardware has it and this model gains by it."""
        slow = self.device.type == "cpu" and has_depthwise_convolutions(model)
        return torch.autocast(self.device.type, self.half, enabled=self.half is not None and not slow)

    def place(self, model: Model) -> Model:
        """Move the model here, in place. Its frozen weights may be rounded."""
        layout = torch.contiguous_format if self.device.type == "mps" else torch.channels_last
        model.to(self.device, memory_format=layout)  # type: ignore[call-overload]
        if self.half == torch.bfloat16:
            model.lower_frozen()
        return model

    def should_compile(self, pixels: int) -> bool:
        """`pixels` is how many the whole run trains on."""
        if self.compile != "auto":
            return self.compile == "always"
        return self.device.type == "cuda" and pixels > COMPILE_PIXELS and can_compile()


def frames_at_once(device: torch.device, pixels: int) -> int:
    """How many frames of this many pixels to train on in one pass. It goes by the whole memory, so it repeats."""
    if device.type != "cuda":
        return CPU_MICRO_BATCH
    return max(2, torch.cuda.mem_get_info(device)[1] // (BYTES_PER_PIXEL * pixels))


def choose(compute: Compute) -> Hardware:
    """Set up this process, joining its group when torchrun started it, and say what it runs on."""
    hardware = replace(pick(compute.device), compile=compute.compile)
    if compute.precision == "fp32":
        hardware = replace(hardware, half=None)
    device = hardware.device
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    else:
        _keep_freed_memory()
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized():
        _join(device)
    if dist.is_initialized():
        hardware = replace(hardware, rank=dist.get_rank(), world=dist.get_world_size())
    if hardware.rank == 0:
        problem = gpu_problem() if compute.device == "auto" else None
        print(f"Running on {hardware.name}.", *filter(None, [problem]), file=sys.stderr)
    return hardware


def pick(wanted: str) -> Hardware:
    """The best device that `compute.device` allows, in its quickest precision."""
    if wanted in ("auto", "cuda") and not (problem := gpu_problem()) and torch.cuda.is_available():
        index = int(os.environ.get("LOCAL_RANK", 0))
        if index >= torch.cuda.device_count():
            raise UserError(f"There are only {torch.cuda.device_count()} GPUs. Lower compute.processes.")
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda", index), torch.bfloat16 if has_bf16 else torch.float16, "auto")
    if wanted == "cuda":
        raise UserError(f"compute.device is cuda, but torch finds no GPU. {problem or 'Set it to auto.'}")
    # Several processes cannot share Apple's one GPU.
    if wanted in ("auto", "mps") and torch.backends.mps.is_available() and "WORLD_SIZE" not in os.environ:
        return Hardware(torch.device("mps"), None, "auto")
    if wanted == "mps":
        raise UserError("compute.device is mps, which needs Apple silicon and one process. Set it to auto.")
    return Hardware(torch.device("cpu"), torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None, "auto")


def gpu_problem() -> str | None:
    """Why torch cannot use this machine's NVIDIA GPU, and the remedy. None if it can, or if there is none."""
    remedy = "Install a torch that fits it, from pytorch.org."
    with warnings.catch_warnings(action="ignore"):  # They say the same at length.
        if not torch.cuda.is_available():
            if not has_gpu():
                return None
            if not torch.version.cuda:
                return f"There is an NVIDIA GPU, but this torch was built without CUDA. {remedy}"
            return f"The NVIDIA driver is too old for this torch's CUDA {torch.version.cuda}. Update the driver."
        major, minor = torch.cuda.get_device_capability()
        built_for = [int(name.split("_")[1].rstrip("af")) for name in torch.cuda.get_arch_list() if "sm_" in name]
        if 10 * major + minor < min(built_for, default=0):
            return f"The {torch.cuda.get_device_name()} is too old for this torch. {remedy}"
    return None


def from_first_process[Value](value: Value, hardware: Hardware) -> Value:
    """For what only the first process computes, and all must agree on."""
    shared = [value]
    if hardware.world > 1:
        dist.broadcast_object_list(shared)
    return shared[0]


def _join(device: torch.device) -> None:
    backend = "nccl" if device.type == "cuda" else "gloo"
    try:
        # Without its device, NCCL would connect only at the first step, and fail there.
        dist.init_process_group(backend, device_id=device if device.type == "cuda" else None)
    except RuntimeError as error:
        raise UserError(
            f"The processes could not connect ({str(error).splitlines()[0]}). On each machine, set "
            f"{backend.upper()}_SOCKET_IFNAME to the network interface that reaches the others."
        ) from None


def _keep_freed_memory() -> None:
    """glibc hands large tensors back to the kernel, and every step then pays for the page faults again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)
