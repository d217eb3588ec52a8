"""The quantising of a node's eight slots as vector instructions, which the compiler does not find itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from engine.accel.bvh.layout import SLOTS

_intrinsic: Any = intrinsic  # callers leave out the first argument, which its type does not say


@_intrinsic
def quantise(_: Any, slots: Any, side: Any, corner: Any, scale: Any, slack: Any, target: Any, at: Any) -> Any:
    """Writes `(slots[side] - corner) * scale + slack`, cut to whole bytes, from `at` in the flat `target`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        singles, doubles, words, octets = (
            ir.VectorType(kind, SLOTS)
            for kind in (ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(8))
        )

        def address(array: int, index: Any, kind: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

        def repeated(value: Any) -> Any:
            first = builder.insert_element(doubles(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, words(None))

        row = address(0, builder.mul(args[1], args[1].type(SLOTS)), singles)
        steps = builder.fsub(builder.fpext(builder.load(row, align=4), doubles), repeated(args[2]))
        steps = builder.fadd(builder.fmul(steps, repeated(args[3])), repeated(args[4]))
        for inside, limit in ((">", doubles([0.0] * SLOTS)), ("<", doubles([255.0] * SLOTS))):
            steps = builder.select(builder.fcmp_ordered(inside, steps, limit), steps, limit)
        builder.store(
            builder.trunc(builder.fptosi(steps, words), octets), address(5, args[6], octets), align=1
        )

    return types.void(slots, types.int64, *[types.float64] * 3, target, types.int64), generate
