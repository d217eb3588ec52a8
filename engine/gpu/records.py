"""Records declared once, from which both the numpy dtype and the GLSL come."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# GLSL type: the numpy type, and the shape. All but scalars start on 16 bytes (or 8), as in std140.
TYPES: dict[str, tuple[str, tuple[int, ...]]] = {
    "float": ("f4", ()),
    "uint": ("u4", ()),
    "int": ("i4", ()),
    "vec2": ("f4", (2,)),
    "ivec2": ("i4", (2,)),
    "vec3": ("f4", (3,)),
    "vec4": ("f4", (4,)),
    "uvec3": ("u4", (3,)),
    "mat3x4": ("f4", (3, 4)),  # three rows of an affine matrix: `vec4(point, 1) * matrix`
    "mat4": ("f4", (4, 4)),
    "vec4[16]": ("f4", (16, 4)),
}
FROM_BITS = {"f4": "uintBitsToFloat({})", "u4": "{}", "i4": "{type}({})"}


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.title() for word in others)


class Record:
    """In a uniform block, a field may itself be a record."""

    def __init__(self, name: str, /, **fields: str | Record) -> None:
        self.name, self.parts = name, [kind for kind in fields.values() if isinstance(kind, Record)]
        self.fields = {field: kind if isinstance(kind, str) else kind.name for field, kind in fields.items()}
        types: dict[str, Any] = TYPES | {part.name: part.dtype for part in self.parts}
        self._offsets: dict[str, int] = {}  # in words
        end = 0
        for field, kind in self.fields.items():
            if kind not in types:
                raise ValueError(f"{name}.{field}: the type must be one of {', '.join(TYPES)}, got {kind!r}")
            words = np.dtype(types[kind]).itemsize // 4
            alignment = words if words <= 2 else 4
            self._offsets[field] = -(-end // alignment) * alignment
            end = self._offsets[field] + words
        self.texels = -(-end // 4)
        self.dtype: np.dtype = np.dtype(
            {
                "names": list(fields),
                "formats": [types[kind] for kind in self.fields.values()],
                "offsets": [4 * offset for offset in self._offsets.values()],
                "itemsize": 16 * self.texels,
            }
        )

    def packed(self, values: Mapping[str, Any]) -> np.ndarray:
        return np.array(tuple(values[field] for field in self.fields), self.dtype)

    def struct(self) -> str:
        return f"struct {self.name} {{ {self.members()} }};\n"

    def members(self) -> str:
        return " ".join(f"{kind} {camel_case(field)};" for field, kind in self.fields.items())

    def loader(self, fetch: str) -> str:
        """The struct, and `loadName(index)` over a function that fetches texels. Unused fields are free."""
        texels = "".join(f"uvec4 t{i} = {fetch}(index * {self.texels}u + {i}u); " for i in range(self.texels))
        values = ", ".join(self._value(field, kind) for field, kind in self.fields.items())
        return (
            self.struct()
            + f"{self.name} load{self.name}(uint index) {{ {texels}return {self.name}({values}); }}"
        )

    def _value(self, field: str, kind: str) -> str:
        (scalar, shape), (texel, word) = TYPES[kind], divmod(self._offsets[field], 4)
        if len(shape) == 2:
            return f"{kind}({', '.join(f'uintBitsToFloat(t{texel + row})' for row in range(shape[0]))})"
        return FROM_BITS[scalar].format(f"t{texel}.{'xyzw'[word : word + int(np.prod(shape))]}", type=kind)
