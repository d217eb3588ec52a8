"""Code for the machine as it is written: registers, labels, and GLSL's functions of whole vectors."""

import functools
from collections.abc import Sequence

import numpy as np

from engine.accel.fields.machine import Op, encoded
from engine.core.errors import RaywalkError

MOST_INSTRUCTIONS = 500_000

Value = list[int]  # a register for each number. A matrix lies column by column.


class Assembly:
    def __init__(self) -> None:
        self._code: list[list[int]] = []
        self._size = 1
        self._constants: dict[int, int] = {}
        self._labels: dict[object, int] = {}
        self._jumps: list[tuple[int, object, object]] = []

    def take(self, count: int) -> Value:
        self._size += count
        self._check_size()
        return list(range(self._size - count, self._size))

    def word(self, bits: int) -> int:
        if bits not in self._constants:
            self._constants[bits] = self.take(1)[0]
        return self._constants[bits]

    def number(self, value: float) -> int:
        return self.word(int(np.float32(value).view(np.uint32)))

    def emit(self, op: Op, target: int = 0, a: int = 0, b: int = 0, c: int = 0) -> int:
        self._code.append([encoded(op), target, a, b, c])
        self._check_size()
        return target

    def scalar(self, op: Op, *operands: int) -> int:
        return self.emit(op, self.take(1)[0], *operands)

    def each(self, op: Op, *operands: Value) -> Value:
        """Number by number. A scalar stands for all."""
        count = max(map(len, operands))
        return [self.scalar(op, *(value[k % len(value)] for value in operands)) for k in range(count)]

    def copy(self, targets: Value, source: Value) -> Value:
        return [self.emit(Op.MOVE, *pair) for pair in zip(targets, source, strict=True)]

    def folded(self, op: Op, value: Value) -> Value:
        return [functools.reduce(functools.partial(self.scalar, op), value)]

    def label(self, name: object) -> None:
        self._labels[name] = len(self._code)

    def jump(self, to: object, condition: int | None = None, otherwise: object = None) -> None:
        self._jumps.append((len(self._code), to, to if condition is None else otherwise))
        self.emit(Op.JUMP if condition is None else Op.BRANCH, 0, condition or 0)

    def finished(self) -> tuple[np.ndarray, np.ndarray]:
        """The code, and the registers as it starts."""
        self.emit(Op.HALT)
        code, registers = np.array(self._code, np.uint32), np.zeros(self._size, np.uint32)
        for place, to, otherwise in self._jumps:
            code[place, 3:] = self._labels[to], self._labels[otherwise]
        registers[list(self._constants.values())] = list(self._constants)
        return code, registers

    def _check_size(self) -> None:
        if max(len(self._code), self._size) > MOST_INSTRUCTIONS:
            raise RaywalkError(f"SDF.glsl is too large: it takes over {MOST_INSTRUCTIONS:,} instructions")

    def dot(self, a: Value, b: Value) -> Value:
        return self.folded(Op.ADD, self.each(Op.MULTIPLY, a, b))

    def product(self, a: Value, b: Value, inner: int) -> Value:
        """Of matrices, where `a` has `inner` columns. A vector on the left is a row, else a column."""
        rows = len(a) // inner
        return [self.dot(a[row::rows], column)[0] for column in _split(b, inner) for row in range(rows)]

    def length(self, a: Value) -> Value:
        return self.each(Op.SQRT, self.dot(a, a))

    def distance(self, a: Value, b: Value) -> Value:
        return self.length(self.each(Op.SUBTRACT, a, b))

    def normalize(self, a: Value) -> Value:
        return self.each(Op.DIVIDE, a, self.length(a))

    def cross(self, a: Value, b: Value) -> Value:
        ahead = self.each(Op.MULTIPLY, a[1:] + a[:1], b[2:] + b[:2])
        return self.each(Op.SUBTRACT, ahead, self.each(Op.MULTIPLY, a[2:] + a[:2], b[1:] + b[:1]))

    def face_forward(self, normal: Value, incident: Value, reference: Value) -> Value:
        is_facing = self.each(Op.BELOW, self.dot(reference, incident), [self.number(0)])
        return self.each(Op.SELECT, is_facing, normal, self.each(Op.NEGATE, normal))

    def reflect(self, incident: Value, normal: Value) -> Value:
        amount = self.each(Op.MULTIPLY, self.dot(normal, incident), [self.number(-2)])
        return self.each(Op.FMA, amount, normal, incident)

    def refract(self, incident: Value, normal: Value, eta: Value) -> Value:
        each, zero, one = self.each, [self.number(0)], [self.number(1)]
        along = each(Op.MULTIPLY, eta, self.dot(normal, incident))
        squared = each(Op.FMA, along, along, each(Op.SUBTRACT, one, self.dot(eta, eta)))
        amount = each(Op.NEGATE, each(Op.ADD, along, each(Op.SQRT, squared)))
        bent = each(Op.FMA, amount, normal, each(Op.MULTIPLY, eta, incident))
        return each(Op.SELECT, each(Op.BELOW, squared, zero), zero, bent)

    def determinant(self, matrix: Value) -> Value:
        side = round(len(matrix) ** 0.5)
        if side == 1:
            return matrix
        return self.dot(matrix[:side], [self._cofactor(matrix, 0, row) for row in range(side)])

    def inverse(self, matrix: Value) -> Value:
        places = range(round(len(matrix) ** 0.5))
        adjugate = [self._cofactor(matrix, row, column) for column in places for row in places]
        return self.each(Op.DIVIDE, adjugate, self.determinant(matrix))

    def _cofactor(self, matrix: Value, column: int, row: int) -> int:
        side = round(len(matrix) ** 0.5)
        minor = self.determinant(
            [at for k, at in enumerate(matrix) if k // side != column and k % side != row]
        )
        return self.scalar(Op.NEGATE, minor[0]) if (column + row) % 2 else minor[0]


def _split(value: Value, size: int) -> Sequence[Value]:
    return [value[start : start + size] for start in range(0, len(value), size)]
