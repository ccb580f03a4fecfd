"""Other libraries' arrays: where they lie, and how to borrow them and give some back."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

# A NumPy array, a torch tensor, a nested list, or anything with DLPack or the buffer protocol.
Array: TypeAlias = Any

CUDA = 2
LEGACY_STREAM = 1
# DLPack's codes, by NumPy's kinds.
CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_REAL = {(code, bits, 1) for code in (0, 1, 2) for bits in (8, 16, 32, 64)} - {(2, 8, 1)}
_BFLOAT16 = (4, 16, 1)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def card_of(value: Array) -> int | None:
    """The ordinal of the NVIDIA card that holds it, if one does."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    if is_tensor(value) and not value.is_cuda:
        return None
    kind, ordinal = value.__dlpack_device__()
    return int(ordinal) if kind == CUDA else None


def stream_of(value: Array) -> int | None:
    """The stream that its library works in, if that tells."""
    if is_tensor(value):
        return (
            int(sys.modules["torch"].cuda.current_stream(value.device).cuda_stream) or LEGACY_STREAM
        )
    stream: int | None = getattr(value, "__cuda_array_interface__", {}).get("stream")
    return stream


def borrow(name: str, value: Array, stream: int) -> _native.Loan:
    """An array of real numbers on a card, for work in `stream`."""
    loan = _native.Loan((value.detach() if is_tensor(value) else value).__dlpack__(stream=stream))
    if loan.dtype not in _REAL and loan.dtype != _BFLOAT16:
        del loan
        raise TypeError(f"`{name}` must hold real numbers, not {value.dtype}")
    return loan


def download(name: str, value: Array, card: int) -> NDArray[Any]:
    loan = borrow(name, value, LEGACY_STREAM)
    code, size = loan.dtype[0], loan.dtype[1] // 8
    dtype, strides = f"{'iuf_u'[code]}{size}", [stride * size for stride in loan.strides]
    if 0 in loan.shape:
        return np.empty(loan.shape, dtype)
    reaches = [(count - 1) * stride for count, stride in zip(loan.shape, strides, strict=True)]
    data = np.empty(sum(map(abs, reaches)) + size, np.uint8)
    before = -sum(reach for reach in reaches if reach < 0)
    _native.download(card, LEGACY_STREAM, loan.address - before, data)
    array: NDArray[Any] = np.ndarray(loan.shape, dtype, data, before, strides)
    return (array.astype(np.uint32) << 16).view(np.float32) if loan.dtype == _BFLOAT16 else array


def adopt(model: Array, result: Array) -> Array:
    """`result` as an array of the library that `model` is from, if that can take it."""
    library = sys.modules.get(type(model).__module__.partition(".")[0])
    if hasattr(model, "__array_namespace__"):
        library = model.__array_namespace__()
    return getattr(library, "from_dlpack", lambda it: it)(result)


class CardArray:
    """A result on a card, for any library's `from_dlpack`."""

    def __init__(
        self,
        memory: _native.Memory,
        card: int,
        stream: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
    ) -> None:
        self._memory, self._card, self._stream = memory, card, stream
        self.shape, self.dtype = shape, dtype

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._card

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("the array is only lent where it lies")
        if (stream or LEGACY_STREAM) not in (-1, self._stream):
            self._memory.wait()
        is_versioned = max_version is not None and max_version[0] >= 1
        return self._memory.capsule(
            self.shape, CODES[self.dtype.kind], 8 * self.dtype.itemsize, is_versioned
        )
