"""Sixteen float32 numbers as one value inside a kernel, one for each chain.

`load(array, row)` reads a row of a C-ordered array whose last axis is 16 long, counting rows across all the
other axes. The value takes + − × / and comparisons, with other lanes or plain numbers. Comparisons give
masks, which take & | ~ and feed `where`. Only NUMBA_BOUNDSCHECK=1 checks bounds.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import intrinsic as _intrinsic
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from panelwise.sampling.kernels import inline
from panelwise.sampling.lane_types import BITS, FLOATS, MASK, call_llvm, machine_type, widen
from panelwise.sampling.lane_types import WIDTH as WIDTH

Lanes: TypeAlias = Any
"""A vector value. It exists only in compiled code."""
Rows: TypeAlias = NDArray[np.float32]
"""An array of vectors."""

intrinsic: Any = _intrinsic


def zeros(*shape: int) -> Rows:
    """An array of `shape` vectors, each within one cache line."""
    size = math.prod(shape) * WIDTH
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(*shape, WIDTH)


def _address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    data = context.data_model_manager[call.args[0]].get(builder, values[0], "data")
    row = context.cast(builder, values[1], call.args[1], types.intp)
    if config.BOUNDSCHECK:  # type: ignore[attr-defined]
        items = context.data_model_manager[call.args[0]].get(builder, values[0], "nitems")
        cgutils.do_boundscheck(context, builder, row, builder.udiv(items, items.type(WIDTH)))
    vector = FLOATS if call.args[0].dtype == types.float32 else BITS
    return builder.gep(builder.bitcast(data, machine_type(vector).as_pointer()), [row])


def _vector_in(array: Any) -> Any:
    if array.layout != "C":
        raise TypeError("lanes need a C-ordered array")
    return {types.float32: FLOATS, types.uint32: BITS}[array.dtype]


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, call, values), align=4)

    return _vector_in(array)(array, row), emit


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        vector = widen(context, builder, values[2], value, _vector_in(array))
        builder.store(vector, _address(context, builder, call, values), align=4)

    return types.void(array, row, value), emit


@intrinsic
def add_to(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = _address(context, builder, call, values)
        vector = widen(context, builder, values[2], value, FLOATS)
        builder.store(
            builder.fadd(builder.load(address, align=4), vector, flags=["contract"]), address, align=4
        )

    return types.void(array, row, value), emit


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start bringing a row into the cache."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, call, values), ir.IntType(8).as_pointer())
        read, keep, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data)

    return types.void(array, row), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A number in every lane."""
    return FLOATS(number), lambda context, builder, _, values: widen(
        context, builder, values[0], number, FLOATS
    )


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        choices = (widen(context, builder, values[side], call.args[side], FLOATS) for side in (1, 2))
        return builder.select(values[0], *choices)

    return FLOATS(MASK, yes, no), emit


def _unary(given: Any, result: Any, emit: Any) -> Any:
    def typed(_: Any, value: Any) -> Any:
        return result(given), lambda context, builder, call, values: emit(builder, values[0])

    return intrinsic(typed)


def _sum_lanes(builder: Any, value: Any) -> Any:
    wide = builder.fpext(value, ir.VectorType(ir.DoubleType(), WIDTH))
    result = call_llvm(builder, "llvm.vector.reduce.fadd.v16f64", ir.DoubleType(), ir.DoubleType()(0), wide)
    result.fastmath.add("reassoc")
    return result


sqrt = _unary(FLOATS, FLOATS, lambda builder, x: call_llvm(builder, "llvm.sqrt.v16f32", x.type, x))
absolute = _unary(FLOATS, FLOATS, lambda builder, x: call_llvm(builder, "llvm.fabs.v16f32", x.type, x))
total = _unary(FLOATS, types.float64, _sum_lanes)
any_lane = _unary(
    MASK,
    types.boolean,
    lambda builder, x: call_llvm(builder, "llvm.vector.reduce.or.v16i1", ir.IntType(1), x),
)
as_bits = _unary(FLOATS, BITS, lambda builder, x: builder.bitcast(x, machine_type(BITS)))
from_bits = _unary(BITS, FLOATS, lambda builder, x: builder.bitcast(x, machine_type(FLOATS)))
signed_value = _unary(BITS, FLOATS, lambda builder, x: builder.sitofp(x, machine_type(FLOATS)))


@inline
def maximum(value: Lanes, floor: Lanes) -> Lanes:
    """The larger of the two; `floor` where `value` is NaN."""
    return where(value > floor, value, floor)


@inline
def minimum(value: Lanes, ceiling: Lanes) -> Lanes:
    """The smaller of the two; `ceiling` where `value` is NaN."""
    return where(value < ceiling, value, ceiling)


def fit_polynomial(function: Any, degree: int, low: float, high: float) -> tuple[float, ...]:
    """Coefficients, highest first, that match `function` at the Chebyshev points of a range."""
    fitted = Chebyshev.interpolate(function, degree, domain=[low, high]).convert(kind=Polynomial)
    return tuple(float(np.float32(coefficient)) for coefficient in fitted.coef[::-1])


@intrinsic
def polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        result, *rest = (
            widen(context, builder, builder.extract_value(values[1], power), coefficient, FLOATS)
            for power, coefficient in enumerate(coefficients)
        )
        for coefficient in rest:
            result = call_llvm(builder, "llvm.fmuladd.v16f32", result.type, result, values[0], coefficient)
        return result

    return FLOATS(x, coefficients), emit


_EXP2 = fit_polynomial(np.exp2, 5, -0.5, 0.5)
_LOG1P_OVER_X = fit_polynomial(lambda x: np.log1p(x) / x, 7, math.sqrt(0.5) - 1, math.sqrt(2) - 1)
# Adding this pushes a float's fraction out, and leaves the nearest whole number in its low bits.
_ROUNDER = 1.5 * 2**23
_SQRT_HALF_BITS = 0x3F3504F3
LN2 = math.log(2)


@inline
def exp2_bounded(x: Lanes) -> Lanes:
    """2 to the power x, to 3 parts in 10 million. The caller keeps x within ±125."""
    rounded = x + _ROUNDER
    return from_bits(as_bits(polynomial(x - (rounded - _ROUNDER), _EXP2)) + (as_bits(rounded) << 23))


@inline
def split_log2(x: Lanes) -> tuple[Lanes, Lanes]:
    """2 to the power x, as a whole power of two in integer bits, and a factor near 1."""
    rounded = x + _ROUNDER
    return as_bits(rounded) - as_bits(splat(_ROUNDER)), polynomial(x - (rounded - _ROUNDER), _EXP2)


@inline
def split_exponent(x: Lanes) -> tuple[Lanes, Lanes]:
    """A positive number's power of two plus 127, in integer bits, and its factor between 1 and 2."""
    return as_bits(x) >> 23, from_bits(as_bits(x) & 0x007FFFFF | 0x3F800000)


@inline
def exp(x: Lanes) -> Lanes:
    """e to the power x, held between 1e-37 and 1e37."""
    return exp2_bounded(minimum(maximum(x * (1 / LN2), -123.0), 123.0))


@inline
def expm1(x: Lanes) -> Lanes:
    """exp(x) − 1, which stays accurate near 0."""
    return where(absolute(x) < 0.05, x + x * x * (1 / 2 + x * (1 / 6 + x * (1 / 24))), exp(x) - 1.0)


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm of a positive number; about −88 at 0."""
    offset = as_bits(x) - _SQRT_HALF_BITS
    near_zero = from_bits((offset & 0x007FFFFF) + _SQRT_HALF_BITS) - 1.0
    return signed_value(offset & 0xFF800000) * (LN2 / 2**23) + near_zero * polynomial(
        near_zero, _LOG1P_OVER_X
    )
