"""Teach Numba three 16-wide vector types and their operators.

Naming the vectors, where one could hope that loops get vectorised, makes the speed dependable and compiles
quickly. LLVM turns them into whatever the processor has: AVX-512, AVX2, SSE or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

WIDTH = 16


class Vector(types.Type):
    def __init__(self, name: str, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(name)


FLOATS = Vector("Lanes", types.float32)
BITS = Vector("Bits", types.uint32)
MASK = Vector("Mask", types.boolean)
_ELEMENTS = {FLOATS: ir.FloatType(), BITS: ir.IntType(32), MASK: ir.IntType(1)}


def machine_type(vector: Vector) -> Any:
    return ir.VectorType(_ELEMENTS[vector], WIDTH)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, machine_type(vector))  # type: ignore[no-untyped-call]


def widen(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """A vector as it is, or a number copied to every lane."""
    if given == wanted:
        return value
    empty = ir.Constant(machine_type(wanted), None)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, wanted.scalar), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, empty, ir.Constant(machine_type(BITS), None))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _define(operations: list[Any], operand: Vector, result: Vector, emit: Callable[..., Any]) -> None:
    """Give `operand` an operator. Either side may be a plain number."""

    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            fits = all(given == operand or isinstance(given, types.Number) for given in arguments)
            return signature(result, *arguments) if fits and operand in arguments else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(values, call.args, strict=True)
        return emit(builder, *(widen(context, builder, value, given, operand) for value, given in pairs))

    for operation in operations:
        infer_global(operation)(Template)
        for sides in [(operand,), (operand, operand), (operand, types.Number), (types.Number, operand)]:
            lower_builtin(operation, *sides)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    # Fused multiply-add is the only liberty taken, so NaN and infinity keep their meaning.
    return lambda builder, *sides: getattr(builder, instruction)(*sides, flags=["contract"])


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_define([operator.add, operator.iadd], FLOATS, FLOATS, _arithmetic("fadd"))
_define([operator.sub, operator.isub], FLOATS, FLOATS, _arithmetic("fsub"))
_define([operator.mul, operator.imul], FLOATS, FLOATS, _arithmetic("fmul"))
_define([operator.truediv, operator.itruediv], FLOATS, FLOATS, _arithmetic("fdiv"))
_define([operator.neg], FLOATS, FLOATS, _arithmetic("fneg"))
_define([operator.lt], FLOATS, MASK, _comparison("<"))
_define([operator.le], FLOATS, MASK, _comparison("<="))
_define([operator.gt], FLOATS, MASK, _comparison(">"))
_define([operator.ge], FLOATS, MASK, _comparison(">="))
_define([operator.add, operator.iadd], BITS, BITS, ir.IRBuilder.add)
_define([operator.sub, operator.isub], BITS, BITS, ir.IRBuilder.sub)
_define([operator.and_], BITS, BITS, ir.IRBuilder.and_)
_define([operator.or_], BITS, BITS, ir.IRBuilder.or_)
_define([operator.xor, operator.ixor], BITS, BITS, ir.IRBuilder.xor)
_define([operator.lshift], BITS, BITS, ir.IRBuilder.shl)
_define([operator.rshift], BITS, BITS, ir.IRBuilder.lshr)
_define([operator.and_, operator.iand], MASK, MASK, ir.IRBuilder.and_)
_define([operator.or_, operator.ior], MASK, MASK, ir.IRBuilder.or_)
_define([operator.invert], MASK, MASK, ir.IRBuilder.not_)
