"""From the caller's tensors to what the ops take. An error names the argument."""

import torch
from torch import Tensor

# A size, any of some sizes, or a name that stands for any size.
Axis = int | tuple[int, ...] | str


def _tensor(
    name: str, value: object, shapes: tuple[tuple[Axis, ...], ...], beside: Tensor | None
) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"`{name}` must be a tensor, not {type(value).__name__}")
    if beside is not None and value.device != beside.device:
        raise ValueError(f"`{name}` is on {value.device}, and the other tensors on {beside.device}")
    for shape in shapes:
        if len(shape) == value.ndim and all(map(_fits, shape, value.shape)):
            return value
    wanted = " or ".join(f"[{', '.join(map(_spelt, shape))}]" for shape in shapes)
    raise ValueError(f"`{name}` must have the shape {wanted}, not {list(value.shape)}")


def _fits(axis: Axis, size: int) -> bool:
    return isinstance(axis, str) or any(
        size == it for it in (axis if isinstance(axis, tuple) else (axis,))
    )


def _spelt(axis: Axis) -> str:
    return " or ".join(map(str, sorted(set(axis)))) if isinstance(axis, tuple) else str(axis)


def floats(
    name: str, value: object, *shapes: tuple[Axis, ...], beside: Tensor | None = None
) -> Tensor:
    """As float32, also under autocast."""
    tensor = _tensor(name, value, shapes, beside)
    if not tensor.is_floating_point():
        raise TypeError(f"`{name}` must hold floats, not {tensor.dtype}")
    return tensor.float()


def integers(
    name: str, value: object, shape: tuple[Axis, ...], beside: Tensor | None = None
) -> Tensor:
    tensor = _tensor(name, value, (shape,), beside)
    if tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool:
        raise TypeError(f"`{name}` must hold integers, not {tensor.dtype}")
    # A wrong index must not wrap around to a right one.
    return (tensor.clamp(-1, 2**31 - 1) if tensor.dtype == torch.int64 else tensor).int()


def choice(name: str, value: str, names: tuple[str, ...]) -> int:
    if value not in names:
        raise ValueError(f"`{name}` is one of {', '.join(names)}, not {value!r}")
    return names.index(value)
