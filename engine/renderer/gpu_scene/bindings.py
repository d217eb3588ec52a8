"""A scene as shaders see it: its uniforms, and the records of its tables."""

import enum
from collections.abc import Iterable

from engine.accel import voxels
from engine.accel.bvh import layout
from engine.accel.bvh.lights import EMITTER_FIELDS, LIGHT_NODE_FIELDS, PRIMITIVE_SHIFT, EmitterFlag
from engine.accel.primitives import PRIMITIVES
from engine.content.colormaps import LEVELS
from engine.content.textures import WRAP_MODES
from engine.gpu.interface import AccelerationStructure, Texels, Uniforms
from engine.gpu.records import Record

ALBEDO_CELLS, ALBEDO_SLICES = 32, 12
MEDIUM_RANK_SHIFT = 22  # above their flags, instances of solid glass have a rank that rises with their size
NONE = 0xFFFFFFFF
MERGED = 0xFFFFFF  # for ray queries: in place of an instance id, on the merged BLAS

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
    "iridescence_texture",
    "iridescence_thickness_texture",
    "diffuse_transmission_texture",
    "diffuse_transmission_color_texture",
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
    SOLID_GLASS = enum.auto()
    CASTS = enum.auto()  # it is smooth enough to cast caustics, so photons are aimed at it
    RECEIVES = enum.auto()  # it is rough enough for photons to be merged on it
    SUBSURFACE = enum.auto()


class MeshFlag(enum.IntFlag):
    NORMALS = enum.auto()
    UVS = enum.auto()
    TANGENTS = enum.auto()
    UVS2 = enum.auto()
    COLORS = enum.auto()
    MIRRORED = enum.auto()  # set on the instance


class Emissives(enum.IntEnum):
    """Which surfaces give off light."""

    NONE = 0
    SAMPLED = 1
    UNSAMPLED = 2  # some that only a bounced ray can find


SCENE = Uniforms(
    "scene",
    origin="vec3",  # of the shaders' space, in the world
    root="uint",  # of the TLAS
    sky_bottom="vec3",
    sky_turn="float",
    sky_top="vec3",  # or the strength of the environment map
    sky_probability="float",
    sky_size="ivec2",
    sun_count="uint",
    emitter_probability="float",
    fog_color="vec3",
    fog_density="float",
    fog_top="float",
    fog_anisotropy="float",
    first_volume="uint",
    volume_count="uint",
    time="float",
)
INSTANCE = Record(
    "Instance",
    matrix="mat3x4",
    color="vec3",  # negative when it has its material's
    material="uint",
    first_face="uint",
    first_vertex="uint",  # or its first point or segment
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
    dispersion="float",
    number="uint",
    iridescence="float",
    iridescence_ior="float",
    iridescence_thickness="float",
    iridescence_thinnest="float",
    diffuse_transmission_color="vec3",
    diffuse_transmission="float",
    subsurface_extinction="vec3",
    subsurface="float",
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
VOLUME = Record(
    "Volume",
    to_box="mat3x4",
    density_size="uvec3",
    density_start="uint",  # in texels; NONE for an input that has no grid
    density="float",  # this, `color` and `emission` multiply their grids
    brick_start="uint",
    anisotropy="float",
    row="uint",
    color="vec3",
    values_map="uint",
    emission="vec3",
    emission_map="uint",
    color_size="uvec3",
    color_start="uint",
    values_size="uvec3",
    values_start="uint",
    emission_size="uvec3",
    emission_start="uint",
)
EMITTER = Record("Emitter", **EMITTER_FIELDS)
LIGHT_NODE = Record("LightNode", **LIGHT_NODE_FIELDS)
SUN = Record("Sun", toward="vec3", cap_height="float", irradiance="vec3", probability="float")

# Texel buffers: as fast as storage buffers on a GPU, three times as fast on lavapipe, and may be larger.
NODES = Texels("nodes")
TRIANGLES = Texels("triangles")
FACES = Texels("faces")
VERTICES = Texels("vertices")
INSTANCES = Texels("instances", INSTANCE)
MATERIALS = Texels("materials", MATERIAL)
TEXTURES = Texels("textures", TEXTURE)
PIXELS = Texels("pixels", VOLUME)  # of textures, and all of the volumes
ALBEDOS = Texels("albedos")
SKY_MAP = Texels("sky_map")
SUNS = Texels("suns", SUN)
EMITTERS = Texels("emitters", EMITTER)
LIGHT_NODES = Texels("light_nodes", LIGHT_NODE)
PREVIOUS_INSTANCES = Texels("previous_instances", Record("PreviousInstance", **INSTANCE.fields))
PREVIOUS_TRIANGLES = Texels("previous_triangles")
TLAS = AccelerationStructure("tlas")
LISTED_CORNERS = Texels("listed_corners", words=True)

# What shaders/primitives/ and shaders/lib/materials/surface.glsl read, and what shaders/lib/lights/ does.
SURFACE_BINDINGS = (SCENE, TRIANGLES, FACES, VERTICES, INSTANCES, MATERIALS, TEXTURES, PIXELS)
LIGHT_BINDINGS = (SKY_MAP, SUNS, EMITTERS, LIGHT_NODES)


def named(prefix: str, names: Iterable[str] | type[enum.Enum]) -> dict[str, int]:
    """Numbers for GLSL: an enum's values, or each name's place in a list."""
    if isinstance(names, type):
        return {f"{prefix}_{name}": member.value for name, member in names.__members__.items()}
    return {f"{prefix}_{name}": index for index, name in enumerate(names)}


SCENE_NUMBERS = {
    "NONE": NONE,
    "MERGED": MERGED,
    "MEDIUM_RANK_SHIFT": MEDIUM_RANK_SHIFT,
    "ALBEDO_CELLS": ALBEDO_CELLS,
    "ALBEDO_SLICES": ALBEDO_SLICES,
    "VOXEL_RUN": voxels.RUN,
    "VOXEL_BRICK": voxels.BRICK,
    "FEWEST_MARCH_STEPS": voxels.FEWEST_STEPS,
    "COLOR_MAP_LEVELS": LEVELS,
    "NODE_KIND_SHIFT": layout.KIND_SHIFT,
    "NODE_CHILD_SHIFT": layout.CHILD_SHIFT,
    "NO_NEIGHBOUR": layout.NO_NEIGHBOUR,
    "NODE_BOXES": layout.BOXES,
    "EMITTER_PRIMITIVE_SHIFT": PRIMITIVE_SHIFT,
    **{f"PRIMITIVE_{primitive.name}": primitive.kind for primitive in PRIMITIVES},
    **named("MATERIAL", MaterialFlag),
    **named("MESH", MeshFlag),
    **named("EMITTER", EmitterFlag),
    **named("WRAP", WRAP_MODES),
    **named("SLOT", ["color", *(slot.removesuffix("_texture") for slot in TEXTURE_SLOTS[1:]), "shader"]),
}
