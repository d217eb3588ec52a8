"""All that Python and the shaders must agree on. `interface.glsl` is generated from it."""

import enum
from typing import NamedTuple

from engine.accel.bvh import layout
from engine.accel.bvh.lights import EMITTER_FIELDS, LIGHT_NODE_FIELDS, EmitterFlag
from engine.content.textures import WRAP_MODES
from engine.gpu.records import Record, camel_case
from engine.renderer.settings import VIEWS

GROUP_SIZE = 128
QUEUE_PLANES = 13  # vec4s of room for each path; shaders/paths/queues.glsl lays them out
GUIDE_PLANES = 12  # and for each camera ray of the denoiser's; see shaders/denoise/guides.glsl
BAND_ROWS = 8
FILTER_COLUMNS = 16  # with BAND_ROWS, the size of a group that works on a picture
GLOW_COLUMNS, GLOW_ROWS = 256, 72
COUNTER_WORDS = 16
ALBEDO_CELLS, ALBEDO_SLICES = 32, 12
NONE = 0xFFFFFFFF
SHARED_NUMBERS = (
    "GROUP_SIZE",
    "BAND_ROWS",
    "COUNTER_WORDS",
    "ALBEDO_CELLS",
    "ALBEDO_SLICES",
    "NONE",
    "QUEUE_PLANES",
    "FILTER_COLUMNS",
    "GLOW_ROWS",
)

# The order gives each slot its bit in a material's `texture_slots`. Shader textures follow them.
TEXTURE_SLOTS = (
    "texture",
    "alpha_texture",
    "metal_rough_texture",
    "normal_texture",
    "emission_texture",
    "transmission_texture",
    "specular_texture",
    "specular_color_texture",
    "anisotropy_texture",
    "clearcoat_texture",
    "clearcoat_roughness_texture",
    "clearcoat_normal_texture",
    "sheen_color_texture",
    "sheen_roughness_texture",
)


class MaterialFlag(enum.IntFlag):
    THIN = enum.auto()
    DOUBLE_SIDED = enum.auto()
    CULL_BACK = enum.auto()
    UNLIT = enum.auto()
    NORMAL_COLORS = enum.auto()
    COLOR_EMITS = enum.auto()  # an instance's own colour is that of its light
    MASK = enum.auto()
    BLEND = enum.auto()
    CLEAR = enum.auto()  # thin smooth glass, which shadow rays go through


class MeshFlag(enum.IntFlag):
    NORMALS = enum.auto()
    UVS = enum.auto()
    TANGENTS = enum.auto()
    UVS2 = enum.auto()
    COLORS = enum.auto()
    MIRRORED = enum.auto()  # set on the instance


class Glow(enum.IntEnum):
    """Which surfaces give off light."""

    NONE = 0
    SAMPLED = 1
    UNSAMPLED = 2  # some that only a bounced ray can find


class Features(NamedTuple):
    """Specialization constants: what a scene does not use is compiled out."""

    has_instances: bool = False
    has_spheres: bool = False
    has_attributes: bool = False
    has_textures: bool = False
    has_cutouts: bool = False
    has_clear_glass: bool = False
    has_culling: bool = False
    has_specular: bool = False
    has_transmission: bool = False
    has_absorption: bool = False
    has_layers: bool = False  # anisotropy, clear coat or sheen
    has_emitters: bool = False
    has_suns: bool = False
    has_sky_map: bool = False
    has_fog: bool = False
    counts_steps: bool = False
    stack_size: int = 16
    traces_shadows: bool = False
    is_guided: bool = False  # paths fork and leave guides for the denoiser
    is_frugal: bool = False  # the denoiser's lighter tier, for a CPU
    is_crowded: bool = False  # some rays take tens of thousands of steps


FRAME = Record(
    "Frame",
    view="mat4",
    projection="mat4",
    inverse_view="mat4",
    inverse_projection="mat4",
    near="float",
    far="float",
    aperture="float",
    focus_distance="float",
    size="ivec2",  # of what is traced
    corner="ivec2",  # of that within the whole picture
    whole_size="ivec2",
    preview_size="ivec2",
    seed="uint",
    bounces="uint",
    roulette="uint",
    shown="uint",
    root="uint",
    capacity="uint",
    time="float",
    exposure="float",
    origin="vec3",
    tone_map="uint",
    metering="uint",
    adaptation="float",
    swap_red_blue="uint",
    filled_rows="int",
    sky_bottom="vec3",
    sky_turn="float",
    sky_top="vec3",  # or the strength of the map
    sky_chance="float",
    sky_size="ivec2",
    sun_count="uint",
    emitter_chance="float",
    fog_color="vec3",
    fog_density="float",
    fog_top="float",
    fog_anisotropy="float",
    glow="uint",
    first_bounce="uint",  # light that has scattered fewer times is left out
    shown_size="ivec2",
    shown_layer="int",  # of the denoised picture; negative when there is none
    film_share="float",  # against that picture
    glow_cell="int",  # pixels; 0 for no bloom
    jitter="vec2",  # the place in the pixel of all camera rays; negative when each has its own
    # The rest is the denoiser's; engine/renderer/denoising/history.py fills it in.
    to_previous="mat4",  # from the camera's space to what that was a frame ago
    extent="vec2",
    previous_extent="vec2",
    previous_size="ivec2",
    resolved_size="ivec2",
    previous_resolved_size="ivec2",
    resolved_layer="uint",
    sequence="uint",
    samples_before="uint",
    samples_in_pixel="uint",
    followed_share="float",
    still_frames="uint",
    may_change="uint",
    has_moved="uint",
    has_deformed="uint",
    most_frames="float",
    kept_share="float",
    kept_picture_share="float",
)
# Some rows of the picture, each pixel for some samples. Plain words, pushed in this order.
BATCH = Record(
    "Batch",
    first_pixel="uint",
    pixels="uint",
    first_sample="uint",
    samples="uint",
    previews="uint",
    depth="uint",
)
INSTANCE = Record(
    "Instance",
    matrix="mat3x4",
    color="vec3",  # negative when it has its material's
    material="uint",
    first_face="uint",
    first_vertex="uint",
    mesh_flags="uint",
    first_emitter="uint",
)
MATERIAL = Record(
    "Material",
    color="vec3",
    flags="uint",
    emission="vec3",
    strength="float",
    metallic="float",
    roughness="float",
    ior="float",
    specular="float",
    specular_color="vec3",
    transmission="float",
    alpha="float",
    alpha_cutoff="float",
    first_texture="uint",
    texture_slots="uint",
    absorption="vec3",
    shader="uint",
    sheen_color="vec3",
    sheen_roughness="float",
    clearcoat="float",
    clearcoat_roughness="float",
    anisotropy="float",
    anisotropy_rotation="float",
    normal_strength="float",
    clearcoat_normal_strength="float",
)
TEXTURE = Record(
    "Texture",
    to_u="vec3",
    first_texel="uint",
    to_v="vec3",
    gain="float",
    size="ivec2",
    wrap="ivec2",
    levels="int",
    nearest="uint",
    srgb="uint",
    uv_set="uint",
)
EMITTER = Record("Emitter", **EMITTER_FIELDS)
LIGHT_NODE = Record("LightNode", **LIGHT_NODE_FIELDS)
SUN = Record("Sun", toward="vec3", cap_height="float", irradiance="vec3", chance="float")

# Texel buffers: as fast as storage buffers on a GPU, three times as fast on lavapipe, and may be larger.
TABLES: dict[str, Record | None] = {
    "nodes": None,
    "triangles": None,
    "faces": None,
    "vertices": None,
    "pixels": None,
    "sky_map": None,
    "albedos": None,
    "instances": INSTANCE,
    "materials": MATERIAL,
    "textures": TEXTURE,
    "emitters": EMITTER,
    "light_nodes": LIGHT_NODE,
    "suns": SUN,
}
# Other texel buffers. `queued` is `queues`, for reading what an earlier dispatch wrote.
EARLIER_TABLES = {
    "queued": None,
    "instances_before": Record("InstanceBefore", **INSTANCE.fields),
    "triangles_before": None,
}
STORAGE = {"queues": "uvec4", "counters": "uint", "display": "uint", "meter": "float"}
IMAGES = {
    "film": ("rgba32f", "image2D"),
    "preview": ("rgba32f", "image2D"),
    "glow": ("rgba32f", "image2D"),
    "layers": ("rgba32ui", "uimage2DArray"),
}

BINDINGS = {
    "frame": "uniform",
    **dict.fromkeys(TABLES | EARLIER_TABLES, "texels"),
    **dict.fromkeys(STORAGE, "storage"),
    **dict.fromkeys(IMAGES, "image"),
}


def glsl() -> str:
    def binding(name: str) -> str:
        return f"binding = {list(BINDINGS).index(name)}"

    constants = {name: globals()[name] for name in SHARED_NUMBERS} | {"SLOT_SHADER": len(TEXTURE_SLOTS)}
    for prefix, members in (
        ("MATERIAL", MaterialFlag),
        ("MESH", MeshFlag),
        ("EMITTER", EmitterFlag),
        ("GLOW", Glow),
    ):
        constants |= {f"{prefix}_{name}": int(member) for name, member in members.__members__.items()}
    slots = [slot.removesuffix("_texture").replace("texture", "color") for slot in TEXTURE_SLOTS]
    for prefix, names in (("VIEW", VIEWS), ("WRAP", WRAP_MODES), ("SLOT", slots)):
        constants |= {f"{prefix}_{name.upper()}": index for index, name in enumerate(names)}
    constants |= {
        f"NODE_{name}": getattr(layout, name) for name in ("KIND_SHIFT", "CHILD_SHIFT", "BOXES", "SPHERE")
    }

    lines = [f"const uint {name} = {value}u;" for name, value in constants.items()]
    for index, (name, default) in enumerate(Features._field_defaults.items()):
        kind = type(default).__name__
        lines.append(f"layout(constant_id = {index}) const {kind} {name.upper()} = {str(default).lower()};")
    lines.append(f"layout({binding('frame')}, std140) uniform Frame {{ {FRAME.members()} }} frame;")
    lines.append(f"layout(push_constant) uniform Batch {{ {BATCH.members()} }} batch;")
    for name, record in (TABLES | EARLIER_TABLES).items():
        fetch = camel_case(f"fetch_{name}")
        lines.append(f"layout({binding(name)}) uniform usamplerBuffer {name}_table;")
        lines.append(f"uvec4 {fetch}(uint index) {{ return texelFetch({name}_table, int(index)); }}")
        if record:
            lines.append(record.loader(fetch))
    for name, kind in STORAGE.items():
        lines.append(
            f"layout({binding(name)}, std430) restrict buffer {name.title()} {{ {kind} {name}[]; }};"
        )
    for name, (format, kind) in IMAGES.items():
        lines.append(f"layout({binding(name)}, {format}) uniform restrict {kind} {name};")
    return "\n".join(lines)
