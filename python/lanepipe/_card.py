"""Rays and points that lie on the scene's own card, and are answered there."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from . import _arrays, _dlpack, _native
from ._dlpack import Array

_ID, _NUMBER, _PAIR = ("int32", ()), ("float32", ()), ("float32", (2,))
# The type and the last axis of each question's answers.
_ANSWERS: dict[str, list[tuple[str, tuple[int, ...]]]] = {
    "cast": [_ID, _NUMBER, _PAIR],
    "occluded": [("bool", ())],
    "closest": [_ID, ("float32", (3,)), _NUMBER, _PAIR],
    "contains": [("bool", ())],
    "signed_distance": [_NUMBER],
    "winding_number": [_NUMBER],
}


@dataclass
class _Input:
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    address: int = 0
    code: int = _dlpack.CODES["f"]
    bits: int = 32
    constant: tuple[float, ...] = (0.0, 0.0, 0.0)
    owner: object = None

    def broadcast(self, shape: tuple[int, ...]) -> None:
        own = [0 if size == 1 else it for size, it in zip(self.shape, self.strides, strict=True)]
        self.shape, self.strides = shape, (0,) * (len(shape) - len(own)) + tuple(own)


def _describe(scene: _native.Scene, name: str, value: Array, stream: int) -> _Input:
    if _dlpack.card_of(value) is not None:
        loan = _dlpack.borrow(name, value, stream)
        return _Input(
            tuple(loan.shape), tuple(loan.strides), loan.address, *loan.dtype[:2], owner=loan
        )
    array = _arrays.floats(name, value)
    found = _Input(array.shape, tuple(stride // 4 for stride in array.strides))
    if array.shape == (() if name in ("tmin", "tmax") else (3,)):
        found.constant = tuple(np.broadcast_to(array, 3).tolist())
    else:
        found.owner = memory = scene.allocate(array.nbytes, array.reshape(-1).view(np.uint8))
        found.address = memory.address
    return found


def ask(
    scene: _native.Scene, question: str, radius: float = 0.0, **given: Array
) -> list[Array] | None:
    """The answers, or None if the arguments are to go through the host."""
    cards = {name: card for name, it in given.items() if (card := _dlpack.card_of(it)) is not None}
    if not cards:
        return None
    if strays := [name for name, card in cards.items() if f"cuda:{card}" != scene.device()]:
        if all(_dlpack.is_tensor(given[name]) for name in cards):
            return None
        raise ValueError(
            f"`{strays[0]}` lies on cuda:{cards[strays[0]]}, but the scene on {scene.device()}"
        )
    name, card = next(iter(cards.items()))
    model, stream = given[name], _dlpack.stream_of(given[name]) or _dlpack.LEGACY_STREAM
    inputs = {name: _describe(scene, name, value, stream) for name, value in given.items()}
    shape = _arrays.common_shape({name: it.shape for name, it in inputs.items()})
    for name, it in inputs.items():
        it.broadcast(shape if name in ("tmin", "tmax") else (*shape, 3))

    answers, addresses = [], []
    for dtype, axis in _ANSWERS[question]:
        if _dlpack.is_tensor(model):
            answers.append(
                model.new_empty(shape + axis, dtype=getattr(sys.modules["torch"], dtype))
            )
            addresses.append(answers[-1].data_ptr())
        else:
            memory = scene.allocate(
                math.prod(shape + axis) * np.dtype(dtype).itemsize, np.empty(0, np.uint8)
            )
            answers.append(_dlpack.CardArray(memory, card, stream, shape + axis, np.dtype(dtype)))
            addresses.append(memory.address)
    request = {"question": question, "stream": stream, "count": math.prod(shape), "radius": radius}
    # A library that frees in another stream could reuse an argument's memory too soon.
    waits = any(_dlpack.stream_of(given[name]) != stream for name in cards)
    scene.ask_card(
        request | {"inputs": list(inputs.values()), "outputs": addresses, "waits": waits}
    )
    return answers if _dlpack.is_tensor(model) else [_dlpack.adopt(model, it) for it in answers]
