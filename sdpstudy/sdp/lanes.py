"""Sixteen floats as one value inside numba kernels.

numba vectorises long loops, but a factor's row is only 16 or 32 wide, and a loop that short runs
five times slower than the vector instruction or two that it should be. LLVM lowers these vectors to
whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 16
# Callers do not pass an intrinsic's first argument, which type checkers cannot know.
intrinsic: Callable[[Callable], Any] = extending.intrinsic
_FLAGS = ("contract", "reassoc")


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), order)
    return builder.shuffle_vector(first, second, mask)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + WIDTH], unchecked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=1)

    return Lanes(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def spread(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        first = builder.insert_element(empty, values[0], cgutils.int32_t(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    return Lanes(scalar)(scalar), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums = values[0]
        for distance in (8, 4, 2, 1):
            partner = _shuffle(builder, sums, sums, [lane ^ distance for lane in range(WIDTH)])
            sums = builder.fadd(sums, partner)
        return builder.extract_element(sums, cgutils.int32_t(0))

    return lanes.dtype(lanes), generate


@intrinsic
def times_i(_: Any, lanes: Any) -> Any:
    """Multiply by √-1, reading the lanes as (real, imaginary) pairs."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        order = [lane - 1 if lane % 2 else WIDTH + lane + 1 for lane in range(WIDTH)]
        return _shuffle(builder, values[0], builder.fneg(values[0]), order)

    return lanes(lanes), generate


def _define(operation: Callable, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda context, builder, _, values: getattr(builder, instruction)(
            *values, flags=_FLAGS
        )

    @overload(operation)
    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations
        if isinstance(left, Lanes) and left == right:
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
