"""A value for kernels that holds one float32 per topic or class, in SIMD registers.

A loop over twenty topics is too short for the compiler to vectorise well, so the kernels work on whole vectors:
`+ - * /` apply to two vectors, or to a vector and a number. The operations are generic LLVM, which compiles them
for whichever processor it finds. A vector's width is part of its type, and a kernel learns it from the length of
a tuple (see `lanes_for`), so each kernel is compiled once per width.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

_BLOCK = 16  # float32 values in a cache line
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)

Lanes = tuple[int, ...]

intrinsic: Any = extending.intrinsic  # its own annotation overlooks that numba supplies the first argument


def width_for(size: int) -> int:
    """The size padded to a power of two, which keeps the compiled variants few."""
    return max(_BLOCK, 1 << (size - 1).bit_length())


def lanes_for(size: int) -> Lanes:
    """The argument that tells a kernel, and through it `zeros` and `load`, the width of its vectors."""
    return (0,) * (width_for(size) // _BLOCK)


def padded(rows: tuple[int, ...], size: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros of shape `(*rows, width)`, aligned so that no vector straddles a cache line."""
    shape = (*rows, width_for(size))
    cells = int(np.prod(shape))
    memory: np.ndarray = np.zeros(cells + _BLOCK, dtype)
    start = -memory.ctypes.data % (4 * _BLOCK) // memory.itemsize
    return memory[start : start + cells].reshape(shape)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _repeat(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, width), None), scalar, _INT(0))
    return _shuffle(builder, single, single, [0] * width)


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any, width: int) -> Any:
    """A pointer to one row of a C-contiguous array whose last axis is `width` long."""
    data = context.make_array(kind)(context, builder, array).data
    rows = builder.bitcast(data, ir.VectorType(data.type.pointee, width).as_pointer())
    return builder.gep(rows, [row])


@intrinsic
def zeros(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Vector(_BLOCK * lanes.count)(lanes), build


@intrinsic
def load(_: Any, lanes: Any, array: Any, row: Any) -> Any:
    """A row of a `padded` float32 array, its leading axes counted as one. Bounds are not checked."""
    vector = Vector(_BLOCK * lanes.count)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, array, values[1], values[2], vector.width), align=4)

    return vector(lanes, array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, array, values[0], values[1], vector.width), align=4)

    return types.none(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, lanes: Any, array: Any, row: Any) -> Any:
    """Start fetching a row that will be loaded soon."""
    pointer = ir.IntType(8).as_pointer()

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.bitcast(_row(context, builder, array, values[1], values[2], _BLOCK * lanes.count), pointer)
        for line in range(lanes.count):
            builder.call(fetch, [builder.gep(start, [_INT(4 * _BLOCK * line)]), _INT(0), _INT(3), _INT(1)])

    return types.none(lanes, array, types.intp), build


@intrinsic
def one_hot(_: Any, lanes: Any, index: Any) -> Any:
    """One at `index` and zero elsewhere; all zeros for a negative index."""
    width = _BLOCK * lanes.count

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        positions = ir.Constant(ir.VectorType(_INT, width), list(range(width)))
        hit = builder.icmp_signed("==", positions, _repeat(builder, values[1], width))
        return builder.uitofp(hit, ir.VectorType(_FLOAT, width))

    return Vector(width)(lanes, types.int32), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum, taken pairwise in a fixed order."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while (half := sums.type.count // 2) > 0:
            low, high = (_shuffle(builder, sums, sums, range(start, start + half)) for start in (0, half))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _INT(0))

    return types.float32(vector), build


@intrinsic
def pick(_: Any, weights: Any, uniform: Any) -> Any:
    """An index drawn in proportion to `weights`, given a uniform number in [0, 1). There is no branch to mispredict."""
    width = weights.width

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, nothing = values[0], ir.Constant(values[0].type, None)
        for shift in (1 << power for power in range(width.bit_length() - 1)):
            sums = builder.fadd(sums, _shuffle(builder, nothing, sums, range(width - shift, 2 * width - shift)))
        point = builder.fmul(_shuffle(builder, sums, sums, [width - 1] * width), _repeat(builder, values[1], width))
        below = builder.ctpop(builder.bitcast(builder.fcmp_ordered("<", sums, point), ir.IntType(width)))
        return builder.trunc(below, ir.IntType(16)) if width > 16 else below

    return types.int16(weights, types.float32), build


def _define(operators: list[Callable[..., Any]], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            other = values[1] if isinstance(right, Vector) else _repeat(builder, values[1], left.width)
            return getattr(builder, instruction)(values[0], other, flags=("contract",))

        return left(left, right if isinstance(right, Vector) else types.float32), build

    def choose(left: Any, right: Any) -> Any:
        def operate(left: Any, right: Any) -> Any:
            return apply(left, right)

        return operate if isinstance(left, Vector) else None

    for symbol in operators:
        overload(symbol)(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv, operator.itruediv], "fdiv")
