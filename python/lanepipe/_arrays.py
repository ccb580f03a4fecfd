"""From the caller's arguments to what the extension takes, and back to the caller's kind."""

import operator
import sys
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._dlpack import is_tensor

Array = _dlpack.Array


def on_host(name: str, value: Array) -> NDArray[Any]:
    """`value` as a NumPy array of real numbers. It shares the memory where it can."""
    array: NDArray[Any]
    try:
        if isinstance(value, np.ndarray):
            array = value
        elif is_tensor(value):
            tensor = value.detach().cpu()
            # NumPy lacks most of the narrow floats.
            is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
            array = (tensor.float() if is_narrow else tensor).numpy()
        elif (card := _dlpack.card_of(value)) is not None:
            array = _dlpack.download(name, value, card)
        elif hasattr(value, "__dlpack__"):
            array = np.from_dlpack(value)
        else:
            array = np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise TypeError(f"`{name}` is not an array that the host can read: {cause}") from cause
    if array.dtype.kind not in "fiu":
        raise TypeError(f"`{name}` must hold real numbers, not {array.dtype}")
    return array


def floats(name: str, value: Array) -> NDArray[np.float32]:
    array = np.asarray(on_host(name, value), np.float32, order="C")
    return array if array.flags.aligned else array.copy()


def _leading(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    if shape[-1:] != (3,):
        raise ValueError(f"`{name}` must have the shape [..., 3], not {list(shape)}")
    return shape[:-1]


def vectors(name: str, value: Array) -> NDArray[np.float32]:
    array = floats(name, value)
    _leading(name, array.shape)
    return array


def rows(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"`{name}` must have the shape [n, 3], not {list(array.shape)}")
    return array


def indices(name: str, value: Array, vertices: int) -> NDArray[np.uint32]:
    array = rows(name, on_host(name, value))
    if array.size and array.dtype.kind == "f":
        raise TypeError(f"`{name}` must hold integers, not {array.dtype}")
    if array.size and not 0 <= array.min() <= array.max() < vertices:
        wrong = array.min() if array.min() < 0 else array.max()
        raise ValueError(f"`{name}` holds the index {wrong}, but there are {vertices} vertices")
    return np.array(array, np.uint32, order="C")


def common_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """What the arguments broadcast to. All but `tmin` and `tmax` end in an axis of 3."""
    leading = [
        it if name in ("tmin", "tmax") else _leading(name, it) for name, it in shapes.items()
    ]
    try:
        return np.broadcast_shapes(*leading)
    except ValueError:
        found = ", ".join(str(list(it)) for it in shapes.values())
        raise ValueError(
            f"`origins`, `directions`, `tmin` and `tmax` do not broadcast: {found}"
        ) from None


def rays(
    origins: Array, directions: Array, tmin: Array, tmax: Array
) -> tuple[tuple[int, ...], tuple[NDArray[np.float32], ...]]:
    """The rays' shape, and four arrays that each have an entry for every ray, or one for all."""
    starts, headings = vectors("origins", origins), vectors("directions", directions)
    parts = starts, headings, floats("tmin", tmin), floats("tmax", tmax)
    shapes = starts.shape[:-1], headings.shape[:-1], parts[2].shape, parts[3].shape
    if len(distinct := set(shapes) - {()}) <= 1:
        return next(iter(distinct), ()), parts
    names = "origins", "directions", "tmin", "tmax"
    shape = common_shape({name: part.shape for name, part in zip(names, parts, strict=True)})
    return shape, tuple(
        np.ascontiguousarray(np.broadcast_to(part, shape + part.shape[len(own) :])) if own else part
        for part, own in zip(parts, shapes, strict=True)
    )


def whole(name: str, value: SupportsIndex, least: int, most: int = 2**32 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be an integer, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"`{name}` must be from {least} to {most}, not {number}")
    return number


def like(*given: Array) -> Callable[[NDArray[Any]], Array]:
    """What gives a result the kind and the device of the first argument that is not NumPy's."""
    for value in given:
        if is_tensor(value):
            return lambda array: sys.modules["torch"].from_numpy(array).to(value.device)
        if (
            not isinstance(value, np.ndarray)
            and hasattr(value, "__dlpack__")
            and _dlpack.card_of(value) is None
        ):
            return lambda array: _dlpack.adopt(value, array)
    return lambda array: array
