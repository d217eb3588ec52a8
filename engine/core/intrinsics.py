"""Processor instructions that kernels need and numba does not offer. Indices count through a flat array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Any = intrinsic  # callers leave out the first argument, which its type does not say


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to bring an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        to_read, into_every_level, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        builder.call(function, [address, to_read, into_every_level, as_data])

    return types.void(array, types.int64), generate
