"""A register machine for scalar code, which runs a user's GLSL on the host.

An instruction is (operation, target, a, b, c). A register is 32 bits, read as each operation needs.
Arithmetic keeps the numbers of SPIR-V, and those of GLSL.std.450 plus EXTENDED.
"""

# ruff: noqa: E701  the operations read best as a table, which LLVM turns into one jump

import enum
import math
from typing import NamedTuple

import numpy as np

from engine.core.kernels import inlined, kernel, spread

EXTENDED = 1000


class Op(enum.IntEnum):
    HALT, MOVE, LOAD, STORE, JUMP, BRANCH = range(6)
    TO_UINT, TO_INT, FROM_INT, FROM_UINT = range(109, 113)
    NEGATE_INT, NEGATE, ADD_INT, ADD, SUBTRACT_INT, SUBTRACT, MULTIPLY_INT, MULTIPLY = range(126, 134)
    DIVIDE_UINT, DIVIDE_INT, DIVIDE, MOD_UINT, REMAINDER_INT, MOD_INT = range(134, 140)
    MOD, IS_NAN, IS_INF = 141, 156, 157
    SAME_BOOL, OTHER_BOOL, OR, AND, NOT, SELECT, EQUAL_INT, UNEQUAL_INT = range(164, 172)
    ABOVE_UINT, ABOVE_INT, FROM_UP_UINT, FROM_UP_INT = range(172, 176)
    BELOW_UINT, BELOW_INT, UP_TO_UINT, UP_TO_INT = range(176, 180)
    EQUAL, ORDERED_UNEQUAL, UNEQUAL, BELOW, ABOVE, UP_TO, FROM_UP = 180, 182, 183, 184, 186, 188, 190
    SHIFT_RIGHT_UINT, SHIFT_RIGHT_INT, SHIFT_LEFT, BIT_OR, BIT_XOR, BIT_AND, BIT_NOT = range(194, 201)
    ROUND, ROUND_EVEN, TRUNC, ABS, ABS_INT, SIGN, SIGN_INT, FLOOR, CEIL, FRACT = range(1001, 1011)
    RADIANS, DEGREES, SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH = range(1011, 1022)
    ASINH, ACOSH, ATANH, ATAN2, POW, EXP, LOG, EXP2, LOG2, SQRT, INVERSE_SQRT = range(1022, 1033)
    MIN, MIN_UINT, MIN_INT, MAX, MAX_UINT, MAX_INT, CLAMP, CLAMP_UINT, CLAMP_INT, MIX = range(1037, 1047)
    STEP, SMOOTHSTEP, FMA = range(1048, 1051)


class Gives(enum.IntEnum):
    """Which function works an operation out. It stands above the operation in an instruction's first word."""

    CONTROL, FLOAT, WORD = range(3)


_FLOATS = {Op.FROM_INT, Op.FROM_UINT, Op.NEGATE, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.MOD}
_FLOATS |= {op for op in Op if op > EXTENDED and not op.name.endswith("INT")}


def encoded(op: Op) -> int:
    return (Gives.CONTROL if op <= Op.BRANCH else Gives.FLOAT if op in _FLOATS else Gives.WORD) << 16 | op


class Program(NamedTuple):
    code: np.ndarray
    registers: np.ndarray  # as they start: the constants
    variables: dict[str, range]  # the registers of each global

    def run(self, shared: dict[str, np.ndarray], source: str, inputs: np.ndarray, result: str) -> np.ndarray:
        """Sets the `shared` globals. Then for each row of floats, puts it in one global and reads another."""
        registers, read = self.registers.copy(), self.variables[result]
        for name, words in shared.items():
            registers[self.variables[name].start :][: words.size] = words.ravel()
        outputs = np.empty((len(inputs), len(read)), np.float32)
        places = (self.variables[source].start, read.start)
        given = np.ascontiguousarray(inputs, np.float32)
        spread(_run_rows, 0, len(inputs), self.code, registers, *places, given, outputs, grain=16)
        return outputs


@kernel
def _run_rows(
    low: int,
    high: int,
    code: np.ndarray,
    registers: np.ndarray,
    first_input: int,
    first_output: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> None:
    words = registers.copy()
    floats = words.view(np.float32)
    for row in range(low, high):
        for column in range(inputs.shape[1]):
            floats[first_input + column] = inputs[row, column]
        _execute(code, words, floats)
        for column in range(outputs.shape[1]):
            outputs[row, column] = floats[first_output + column]


@inlined
def _execute(code: np.ndarray, words: np.ndarray, floats: np.ndarray) -> None:
    at = np.uint32(0)
    while True:
        op, gives = np.int64(code[at, 0]) & 0xFFFF, np.int64(code[at, 0]) >> 16
        target, a, b, c = code[at, 1], code[at, 2], code[at, 3], code[at, 4]
        at = np.uint32(at + 1)
        if op == Op.MOVE:
            words[target] = words[a]
        elif gives == Gives.FLOAT:
            floats[target] = _float_of(op, floats[a], floats[b], floats[c], words[a])
        elif gives == Gives.WORD:
            x, y, z = np.int64(words[a]), np.int64(words[b]), np.int64(words[c])
            words[target] = _word_of(op, x, y, z, floats[a], floats[b])
        elif op == Op.BRANCH:
            at = b if words[a] else c
        elif op == Op.JUMP:
            at = b
        elif op == Op.LOAD:
            words[target] = words[a + words[b]]
        elif op == Op.STORE:
            words[target + words[b]] = words[a]
        else:
            return


@inlined
def _signed(word: int) -> int:
    return (word ^ 0x80000000) - 0x80000000


@inlined
def _float_of(op: int, x: float, y: float, z: float, word: int) -> float | np.float32:
    # fmt: off
    if op == Op.ADD: return x + y
    if op == Op.MULTIPLY: return x * y
    if op == Op.SUBTRACT: return x - y
    if op == Op.DIVIDE: return x / y
    if op == Op.NEGATE: return -x
    if op == Op.MOD: return x - y * np.floor(x / y)
    if op == Op.FROM_INT: return np.float32(np.int32(word))
    if op == Op.FROM_UINT: return np.float32(word)
    if op == Op.ROUND or op == Op.ROUND_EVEN: return np.rint(x)
    if op == Op.TRUNC: return np.trunc(x)
    if op == Op.ABS: return abs(x)
    if op == Op.SIGN: return np.sign(x)
    if op == Op.FLOOR: return np.floor(x)
    if op == Op.CEIL: return np.ceil(x)
    if op == Op.FRACT: return x - np.floor(x)
    if op == Op.RADIANS: return np.radians(x)
    if op == Op.DEGREES: return np.degrees(x)
    if op == Op.SIN: return np.sin(x)
    if op == Op.COS: return np.cos(x)
    if op == Op.TAN: return np.tan(x)
    if op == Op.ASIN: return np.arcsin(x)
    if op == Op.ACOS: return np.arccos(x)
    if op == Op.ATAN: return np.arctan(x)
    if op == Op.SINH: return np.sinh(x)
    if op == Op.COSH: return np.cosh(x)
    if op == Op.TANH: return np.tanh(x)
    if op == Op.ASINH: return np.arcsinh(x)
    if op == Op.ACOSH: return np.arccosh(x)
    if op == Op.ATANH: return np.arctanh(x)
    if op == Op.ATAN2: return np.arctan2(x, y)
    if op == Op.POW: return x**y
    if op == Op.EXP: return np.exp(x)
    if op == Op.LOG: return np.log(x)
    if op == Op.EXP2: return np.exp2(x)
    if op == Op.LOG2: return np.log2(x)
    if op == Op.SQRT: return np.sqrt(x)
    if op == Op.INVERSE_SQRT: return np.float32(1) / np.sqrt(x)
    if op == Op.MIN: return np.fmin(x, y)
    if op == Op.MAX: return np.fmax(x, y)
    if op == Op.CLAMP: return np.fmin(np.fmax(x, y), z)
    if op == Op.MIX: return x * (np.float32(1) - z) + y * z
    if op == Op.STEP: return np.float32(y >= x)
    if op == Op.FMA: return x * y + z
    # fmt: on
    share = min(max((z - x) / (y - x), 0.0), 1.0)
    return np.float32(share * share * (3 - 2 * share))


@inlined
def _word_of(op: int, x: int, y: int, z: int, p: float, q: float) -> int:
    """`p` and `q` are `x` and `y` read as floats. The caller keeps the low 32 bits."""
    i, j = _signed(x), _signed(y)
    # fmt: off
    if op == Op.SELECT: return y if x else z
    if op == Op.ADD_INT: return x + y
    if op == Op.SUBTRACT_INT: return x - y
    if op == Op.MULTIPLY_INT: return i * j
    if op == Op.NEGATE_INT: return -x
    if op == Op.TO_INT or op == Op.TO_UINT: return int(p) if abs(p) < 1e18 else 0
    if op == Op.DIVIDE_UINT: return x // y if y else 0
    if op == Op.DIVIDE_INT: return int(i / j) if j else 0
    if op == Op.MOD_UINT: return x % y if y else 0
    if op == Op.MOD_INT: return i % j if j else 0
    if op == Op.REMAINDER_INT: return i - j * int(i / j) if j else 0
    if op == Op.IS_NAN: return math.isnan(p)
    if op == Op.IS_INF: return math.isinf(p)
    if op == Op.OR or op == Op.BIT_OR: return x | y
    if op == Op.AND or op == Op.BIT_AND: return x & y
    if op == Op.BIT_XOR: return x ^ y
    if op == Op.NOT: return x ^ 1
    if op == Op.BIT_NOT: return ~x
    if op == Op.EQUAL_INT or op == Op.SAME_BOOL: return x == y
    if op == Op.UNEQUAL_INT or op == Op.OTHER_BOOL: return x != y
    if op == Op.ABOVE_UINT: return x > y
    if op == Op.ABOVE_INT: return i > j
    if op == Op.FROM_UP_UINT: return x >= y
    if op == Op.FROM_UP_INT: return i >= j
    if op == Op.BELOW_UINT: return x < y
    if op == Op.BELOW_INT: return i < j
    if op == Op.UP_TO_UINT: return x <= y
    if op == Op.UP_TO_INT: return i <= j
    if op == Op.EQUAL: return p == q
    if op == Op.UNEQUAL or op == Op.ORDERED_UNEQUAL: return p != q
    if op == Op.BELOW: return p < q
    if op == Op.ABOVE: return p > q
    if op == Op.UP_TO: return p <= q
    if op == Op.FROM_UP: return p >= q
    if op == Op.SHIFT_RIGHT_UINT: return x >> (y & 31)
    if op == Op.SHIFT_RIGHT_INT: return i >> (y & 31)
    if op == Op.SHIFT_LEFT: return x << (y & 31)
    if op == Op.ABS_INT: return abs(i)
    if op == Op.SIGN_INT: return min(max(i, -1), 1)
    if op == Op.MIN_UINT: return min(x, y)
    if op == Op.MIN_INT: return min(i, j)
    if op == Op.MAX_UINT: return max(x, y)
    if op == Op.MAX_INT: return max(i, j)
    if op == Op.CLAMP_UINT: return min(max(x, y), z)
    # fmt: on
    return min(max(i, j), _signed(z))
