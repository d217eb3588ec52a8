"""Processor instructions that kernels need and numba does not offer. Indices count through a flat array."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_intrinsic: Any = intrinsic  # callers leave out the first argument, which its type does not say


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "acquire", 8)

    return types.int64(array, types.int64), generate


def _atomic(operation: str) -> Any:
    @_intrinsic
    def change(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.atomic_rmw(
                operation, _address(context, builder, signature, args), args[2], "acq_rel"
            )

        return types.int64(array, types.int64, types.int64), generate

    return change


fetch_and_add, exchange = _atomic("add"), _atomic("xchg")


@_intrinsic
def pause(_: Any) -> Any:
    """Leaves the core to its other hardware thread for a moment."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if platform.machine().lower() in ("x86_64", "amd64"):
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), [])

    return types.void(), generate


@_intrinsic
def memcpy(_: Any, target: Any, source: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2]]
        cgutils.raw_memcpy(builder, pointers[0], pointers[1], args[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to bring an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        to_read, into_every_level, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        builder.call(function, [address, to_read, into_every_level, as_data])

    return types.void(array, types.int64), generate
