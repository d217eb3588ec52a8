"""Unoptimized SPIR-V to code for the machine. GLSL has no recursion, so every call is inlined."""

import enum
from collections import ChainMap, defaultdict
from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

import numpy as np

from engine.accel.fields.assembly import Assembly, Value
from engine.accel.fields.machine import EXTENDED, Op, Program
from engine.core.errors import RaywalkError


class Spv(enum.IntEnum):
    UNDEF, NAME, LINE, EXT_INST, ENTRY_POINT = 1, 5, 8, 12, 15
    VOID, BOOL, INT, FLOAT, VECTOR, MATRIX, ARRAY, STRUCT, POINTER = *range(19, 25), 28, 30, 32
    TRUE, FALSE, CONSTANT, COMPOSITE, NULL = 41, 42, 43, 44, 46
    FUNCTION, PARAMETER, FUNCTION_END, CALL, VARIABLE, LOAD, STORE, ACCESS_CHAIN = (
        54,
        55,
        56,
        57,
        59,
        61,
        62,
        65,
    )
    EXTRACT_DYNAMIC, SHUFFLE, CONSTRUCT, EXTRACT, INSERT, COPY, TRANSPOSE, BITCAST = (
        77,
        79,
        80,
        81,
        82,
        83,
        84,
        124,
    )
    VECTOR_SCALAR, MATRIX_SCALAR, VECTOR_MATRIX, MATRIX_VECTOR, MATRIX_MATRIX, OUTER, DOT = range(142, 149)
    ANY, ALL = 154, 155
    PHI, LOOP_MERGE, SELECTION_MERGE, LABEL, BRANCH, BRANCH_IF, SWITCH = range(245, 252)
    RETURN, RETURN_VALUE, UNREACHABLE = 253, 254, 255


MODF = 35
VECTOR_FUNCTIONS = {
    33: Assembly.determinant,
    34: Assembly.inverse,
    66: Assembly.length,
    67: Assembly.distance,
    68: Assembly.cross,
    69: Assembly.normalize,
    70: Assembly.face_forward,
    71: Assembly.reflect,
    72: Assembly.refract,
}
UNSUPPORTED = "SDF.glsl may not use doubles, frexp, ldexp, or the functions that pack or count bits"

Instruction = tuple[int, list[int]]
Scope = MutableMapping[int, Any]  # by id: a Value or a Pointer


class Type(NamedTuple):
    size: int  # in registers
    parts: tuple[Type, ...] = ()

    def part(self, index: int) -> tuple[int, Type]:
        return sum(part.size for part in self.parts[:index]), self.parts[index]


class Pointer(NamedTuple):
    target: Type
    first: int
    shift: int | None = None  # the register that holds what an index adds to `first`


def translate(spirv: bytes) -> Program:
    return _Translator(spirv).program()


def _instructions(spirv: bytes) -> Iterator[Instruction]:
    words, at = np.frombuffer(spirv, np.uint32).tolist(), 5
    while at < len(words):
        yield words[at] & 0xFFFF, words[at + 1 : (at := at + (words[at] >> 16))]


class _Translator:
    def __init__(self, spirv: bytes) -> None:
        self._out, self._entry = Assembly(), 0
        self._types: dict[int, Type] = {}  # of a type's id, and of a value's
        self._literals: dict[int, int] = {}
        self._names: dict[int, str] = {}
        self._globals: dict[int, Any] = {}
        self._functions: dict[int, list[Instruction]] = {}
        body: list[Instruction] | None = None
        for op, words in _instructions(spirv):
            if op == Spv.FUNCTION:
                body = self._functions[words[1]] = []
            elif body is None:
                self._declare(op, words)
            else:
                body.append((op, words))

    def program(self) -> Program:
        self._call(self._entry, [], 0)
        pointers = {
            self._names.get(key, ""): at for key, at in self._globals.items() if isinstance(at, Pointer)
        }
        variables = {name: range(at.first, at.first + at.target.size) for name, at in pointers.items()}
        return Program(*self._out.finished(), variables)

    def _declare(self, op: int, words: list[int]) -> None:
        types = self._types
        match op:
            case Spv.NAME:
                self._names[words[0]] = np.array(words[1:], np.uint32).tobytes().rstrip(b"\0").decode()
            case Spv.ENTRY_POINT:
                self._entry = words[1]
            case Spv.VOID | Spv.BOOL | Spv.INT | Spv.FLOAT:
                if words[1:2] not in ([], [32]):
                    raise RaywalkError(UNSUPPORTED)
                types[words[0]] = Type(int(op != Spv.VOID))
            case Spv.VECTOR | Spv.MATRIX | Spv.ARRAY:
                count, part = self._literals[words[2]] if op == Spv.ARRAY else words[2], types[words[1]]
                self._out.take(count * part.size)  # so that a huge one is refused before its parts are listed
                types[words[0]] = Type(count * part.size, (part,) * count)
            case Spv.STRUCT:
                parts = tuple(types[part] for part in words[1:])
                types[words[0]] = Type(sum(part.size for part in parts), parts)
            case Spv.POINTER:
                types[words[0]] = types[words[2]]
            case Spv.TRUE | Spv.FALSE | Spv.CONSTANT:
                bits = self._literals[words[1]] = words[2] if op == Spv.CONSTANT else int(op == Spv.TRUE)
                self._globals[words[1]] = [self._out.word(bits)]
            case Spv.COMPOSITE | Spv.NULL | Spv.UNDEF | Spv.VARIABLE:
                self._define(op, words, self._globals)

    def _call(self, function: int, arguments: list[Any], size: int) -> Value:
        out, scope, body = self._out, ChainMap[int, Any]({}, self._globals), self._functions[function]
        result, site, block = out.take(size), object(), 0
        handed: dict[int, list[tuple[int, int]]] = defaultdict(list)  # by block: each phi, and its value
        for op, words in body:
            if op == Spv.PHI:
                scope[words[1]] = out.take(self._types[words[0]].size)
                self._types[words[1]] = self._types[words[0]]
                for value, source in zip(words[2::2], words[3::2], strict=True):
                    handed[source].append((words[1], value))
        for op, words in body:
            if op in (Spv.BRANCH, Spv.BRANCH_IF, Spv.SWITCH):
                for phi, value in handed[block]:
                    out.copy(scope[phi], scope[value])
            match op:
                case Spv.PARAMETER:
                    scope[words[1]], self._types[words[1]] = arguments.pop(0), self._types[words[0]]
                case Spv.LABEL:
                    out.label((site, block := words[0]))
                case Spv.BRANCH:
                    out.jump((site, words[0]))
                case Spv.BRANCH_IF:
                    out.jump((site, words[1]), scope[words[0]][0], (site, words[2]))
                case Spv.SWITCH:
                    for case, target in zip(words[2::2], words[3::2], strict=True):
                        is_chosen = out.scalar(Op.EQUAL_INT, scope[words[0]][0], out.word(case))
                        out.jump((site, target), is_chosen, following := object())
                        out.label(following)
                    out.jump((site, words[1]))
                case Spv.RETURN | Spv.RETURN_VALUE | Spv.UNREACHABLE:
                    if words:
                        out.copy(result, scope[words[0]])
                    out.jump(site)
                case Spv.STORE:
                    self._store(scope[words[0]], scope[words[1]])
                case Spv.PHI | Spv.LOOP_MERGE | Spv.SELECTION_MERGE | Spv.LINE | Spv.FUNCTION_END:
                    pass
                case _:
                    self._define(op, words, scope)
        out.label(site)
        return result

    def _define(self, op: int, words: list[int], scope: Scope) -> None:
        if len(words) < 2 or words[0] not in self._types:
            raise RaywalkError(UNSUPPORTED)
        self._types[words[1]] = self._types[words[0]]
        scope[words[1]] = self._value(op, self._types[words[0]], words[2:], scope)

    def _value(self, op: int, kind: Type, ids: list[int], scope: Scope) -> Any:
        """Registers are shared where they can be, as only variables and phis are written twice."""
        out, given = self._out, [scope.get(each, []) for each in ids]
        match op:
            case Spv.VARIABLE:
                pointer = Pointer(kind, out.take(kind.size)[0])
                self._store(pointer, given[1] if len(given) > 1 else [])
                return pointer
            case Spv.LOAD:
                places, shift = range(given[0].first, given[0].first + kind.size), given[0].shift
                return [out.scalar(Op.LOAD if shift else Op.MOVE, at, shift or 0) for at in places]
            case Spv.ACCESS_CHAIN:
                return self._indexed(given[0], ids[1:], scope)
            case Spv.CALL:
                return self._call(ids[0], given[1:], kind.size)
            case Spv.NULL | Spv.UNDEF:
                return [out.word(0)] * kind.size
            case Spv.COMPOSITE | Spv.CONSTRUCT | Spv.COPY | Spv.BITCAST:
                return [register for part in given for register in part]
            case Spv.EXTRACT:
                return given[0][self._slice(ids[0], ids[1:])]
            case Spv.INSERT:
                whole = list(given[1])
                whole[self._slice(ids[1], ids[2:])] = given[0]
                return whole
            case Spv.SHUFFLE:
                return [(both := given[0] + given[1])[index % len(both)] for index in ids[2:]]
            case Spv.EXTRACT_DYNAMIC:
                kept = Pointer(self._types[ids[0]], out.copy(out.take(len(given[0])), given[0])[0])
                chosen = self._indexed(kept, ids[1:], scope)
                return [out.scalar(Op.LOAD, chosen.first, chosen.shift or out.word(0))]
            case Spv.TRANSPOSE:
                return [at for row in range(len(kind.parts)) for at in given[0][row :: len(kind.parts)]]
            case Spv.VECTOR_SCALAR | Spv.MATRIX_SCALAR:
                return out.each(Op.MULTIPLY, *given)
            case Spv.VECTOR_MATRIX | Spv.MATRIX_VECTOR | Spv.MATRIX_MATRIX | Spv.DOT:
                return out.product(given[0], given[1], len(self._types[ids[0]].parts))
            case Spv.OUTER:
                return out.product(given[0], given[1], 1)
            case Spv.ANY | Spv.ALL:
                return out.folded(Op.OR if op == Spv.ANY else Op.AND, given[0])
            case Spv.EXT_INST if ids[1] in VECTOR_FUNCTIONS:
                return VECTOR_FUNCTIONS[ids[1]](out, *given[2:])  # type: ignore[operator]
            case Spv.EXT_INST if ids[1] == MODF:
                self._store(given[3], whole := out.each(Op.TRUNC, given[2]))
                return out.each(Op.SUBTRACT, given[2], whole)
            case Spv.EXT_INST if ids[1] == MODF + 1:  # which gives both parts
                return out.each(Op.SUBTRACT, given[2], whole := out.each(Op.TRUNC, given[2])) + whole
            case Spv.EXT_INST:
                op, given = EXTENDED + ids[1], given[2:]
        if op <= Op.BRANCH or op not in Op:
            raise RaywalkError(UNSUPPORTED)
        return out.each(Op(op), *given)

    def _slice(self, value: int, indices: list[int]) -> slice:
        start, kind = 0, self._types[value]
        for index in indices:
            offset, kind = kind.part(index)
            start += offset
        return slice(start, start + kind.size)

    def _indexed(self, pointer: Pointer, indices: list[int], scope: Scope) -> Pointer:
        """An index that is out of range reads the last element."""
        out, (kind, first, shift) = self._out, pointer
        for index in indices:
            last = len(kind.parts) - 1
            offset, kind = kind.part(min(self._literals.get(index, 0), last))
            first += offset
            if index not in self._literals:
                place = out.scalar(Op.MIN_UINT, scope[index][0], out.word(last))
                place = out.scalar(Op.MULTIPLY_INT, place, out.word(kind.size))
                shift = out.scalar(Op.ADD_INT, shift, place) if shift else place
        return Pointer(kind, first, shift)

    def _store(self, pointer: Pointer, value: Value) -> None:
        for place, register in enumerate(value, pointer.first):
            self._out.emit(Op.STORE if pointer.shift else Op.MOVE, place, register, pointer.shift or 0)
