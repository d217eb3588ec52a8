"""What a shader and Python must agree on, declared once. The descriptor layout and the GLSL come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from engine.gpu.buffers import Image
from engine.gpu.records import Record, camel_case


class Binding:
    """A resource that shaders use. `kind` is a key of `pipelines.DESCRIPTOR_TYPES`."""

    kind: str
    is_optional = False

    def __init__(self, name: str) -> None:
        self.name = name

    def optional(self) -> Self:
        """Lets shaders be given it in a frame where no pass has made it: as zeros, or a tiny stand-in."""
        self.is_optional = True
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def glsl(self, slot: int) -> str:
        raise NotImplementedError


class Uniforms(Binding):
    """A uniform block. GLSL reads `name.someField`.

    Branch only on a shader's first three: lavapipe 22 overruns a table of its own for the others. It also
    bakes a block's first word into any shader that reads it, at every dispatch and with a leak, so none does.
    """

    kind = "uniform"
    UNREAD_BYTES = 16

    def __init__(self, name: str, /, **fields: str | Record) -> None:
        super().__init__(name)
        self.record = Record(f"{name.title()}Uniforms", **fields)

    def glsl(self, slot: int) -> str:
        block = f"{self.record.name} {{ vec4 unread; {self.record.members()} }}"
        structs = "".join(part.struct() for part in self.record.parts)
        return f"{structs}layout(binding = {slot}, std140) uniform {block} {camel_case(self.name)};"


class Texels(Binding):
    """A read-only table. GLSL calls `fetchName(index)` for a uvec4, or a uint if it holds `words`.

    A table of records also gets their struct, and `loadRecordName(index)`.
    """

    kind = "texels"

    def __init__(self, name: str, record: Record | None = None, words: bool = False) -> None:
        super().__init__(name)
        self.record, self.words = record, words

    def glsl(self, slot: int) -> str:
        table, fetch = camel_case(f"{self.name}_table"), camel_case(f"fetch_{self.name}")
        kind, value = "uvec4", f"texelFetch({table}, int(index))"
        if self.words:
            kind, value = "uint", f"texelFetch({table}, int(index >> 2))[index & 3u]"
        return (
            f"layout(binding = {slot}) uniform usamplerBuffer {table};\n"
            f"{kind} {fetch}(uint index) {{ return {value}; }}\n"
        ) + (self.record.loader(fetch) if self.record else "")


class WrittenTexels(Binding):
    """A table that a kernel fills in. GLSL calls `storeName(index, texel)` with a uvec4."""

    kind = "written_texels"

    def glsl(self, slot: int) -> str:
        table, store = camel_case(f"{self.name}_table"), camel_case(f"store_{self.name}")
        return (
            f"layout(binding = {slot}, rgba32ui) uniform writeonly uimageBuffer {table};\n"
            f"void {store}(uint index, uvec4 texel) {{ imageStore({table}, int(index), texel); }}"
        )


class Storage(Binding):
    """A storage buffer. GLSL reads and writes `name[index]`."""

    kind = "storage"

    def __init__(self, name: str, element: str) -> None:
        super().__init__(name)
        self.element = element

    def glsl(self, slot: int) -> str:
        name = camel_case(self.name)
        return (
            f"layout(binding = {slot}, std430) restrict buffer {name}Buffer {{ {self.element} {name}[]; }};"
        )


class StorageImage(Binding):
    """GLSL calls `imageLoad` and `imageStore` on `nameImage`: at an ivec2, or an ivec3 if `layered`."""

    kind = "image"

    def __init__(self, name: str, format: str, layered: bool = False) -> None:
        super().__init__(name)
        if format not in Image.FORMATS:
            raise ValueError(f"{name}: the format must be one of {', '.join(Image.FORMATS)}, got {format!r}")
        self.format, self.layered = format, layered

    def glsl(self, slot: int) -> str:
        kind = f"{'u' * self.format.endswith('ui')}image2D{'Array' * self.layered}"
        return (
            f"layout(binding = {slot}, {self.format}) uniform restrict {kind} {camel_case(self.name)}Image;"
        )


class Attachment(Binding):
    """What a render pass drew. GLSL calls `texelFetch` on `nameImage`, and defines MULTISAMPLED as 0 or 1."""

    kind = "sampled"

    def glsl(self, slot: int) -> str:
        declaration = f"layout(binding = {slot}) uniform texture2D%s {camel_case(self.name)}Image;"
        return (
            "#extension GL_EXT_samplerless_texture_functions : require\n"
            f"#if MULTISAMPLED\n{declaration % 'MS'}\n#else\n{declaration % ''}\n#endif"
        )


class AccelerationStructure(Binding):
    """A TLAS for ray queries."""

    kind = "structure"

    def glsl(self, slot: int) -> str:
        return (
            "#extension GL_EXT_ray_query : require\n"
            f"layout(binding = {slot}) uniform accelerationStructureEXT {camel_case(self.name)};"
        )


PROMISED = {(Texels, Attachment): 16, (Storage,): 4, (StorageImage, WrittenTexels): 4, (Uniforms,): 12}


@dataclass(frozen=True, eq=False)
class Interface:
    """One descriptor set, with push constants, specialization `constants` and their defaults, and `numbers`.

    GLSL has the last two in capitals.
    """

    bindings: tuple[Binding, ...]
    push: Record | None = None  # of uints; GLSL reads `name.someField`
    constants: Mapping[str, int] = field(default_factory=dict)
    numbers: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for kinds, most in PROMISED.items():
            if len(used := [binding for binding in self.bindings if isinstance(binding, kinds)]) > most:
                raise ValueError(f"Vulkan promises a shader only {most} of these: {used}")

    def glsl(self) -> str:
        lines = [f"const uint {name.upper()} = {int(value)}u;" for name, value in self.numbers.items()]
        for index, (name, default) in enumerate(self.constants.items()):
            kind, value = (
                ("bool", str(default).lower()) if isinstance(default, bool) else ("uint", f"{default}u")
            )
            lines.append(f"layout(constant_id = {index}) const {kind} {name.upper()} = {value};")
        if push := self.push:
            lines.append(f"layout(push_constant) uniform {push.name}Push {{ {push.members()} }} {push.name};")
        return "\n".join(lines + [binding.glsl(slot) for slot, binding in enumerate(self.bindings)])
