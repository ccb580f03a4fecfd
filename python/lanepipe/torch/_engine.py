"""Hands tensors to the extension: in place on the host or an NVIDIA card, and else as copies."""

import functools
import os
import warnings

import torch
from torch import Tensor

from .. import _native

HOST_DEVICE = "cpu"
log_level = 1


@functools.cache
def _open(device: str, process: int) -> _native.Gradients:
    return _native.Gradients(device)


@functools.cache
def _is_usable(device: torch.device) -> bool:
    if device.type != "cuda" or torch.version.hip:
        return False
    try:
        _open(str(device), os.getpid())
    except RuntimeError as cause:
        if log_level <= 1:
            warnings.warn(f"tensors on {device} go through the cpu: {cause}", stacklevel=1)
        return False
    return True


def run(
    operation: str,
    numbers: dict[str, int],
    inputs: dict[str, Tensor | None],
    outputs: dict[str, Tensor],
) -> None:
    """Fills the `outputs`, which are new. One that is empty is not wanted."""
    device = next(iter(outputs.values())).device
    is_on_card = _is_usable(device)
    place = device if is_on_card else torch.device("cpu")
    held = {
        name: _packed(it, it.device if name == "ranges" else place)
        for name, it in inputs.items()
        if it is not None
    }
    results = {
        name: it if place == device else torch.empty_like(it, device=place)
        for name, it in outputs.items()
    }
    spans = {name: (it.data_ptr(), it.nbytes) for name, it in (held | results).items()}
    engine = _open(str(device) if is_on_card else HOST_DEVICE, os.getpid())
    engine.run(
        operation,
        torch.cuda.current_stream(device).cuda_stream if is_on_card else None,
        numbers,
        spans,
    )
    if place != device:
        for name, output in outputs.items():
            output.copy_(results[name])


def _packed(tensor: Tensor, place: torch.device) -> Tensor:
    """Kernels load 16 bytes at a time."""
    tensor = tensor.to(place).resolve_neg().contiguous()
    return tensor.clone() if tensor.data_ptr() % 16 else tensor
