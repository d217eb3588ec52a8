// Textures live in one buffer and are filtered here, so any number work without descriptor indexing.
// An image starts with the offsets of its mipmap levels; engine/renderer/gpu_scene/textures.py writes it.
#include "lib/geometry/interaction.glsl"

// What a ray covers: per UV set, the log2 of its width in UV. Levels are chosen by rounding this down.
const vec2 SHARPEST = vec2(-100.0);

// A value of `srgb`: alpha holds each pixel's level, over the 32 stops below `gain`.
const uint HIGH_RANGE = 2u;

uint pixelWord(Texture map, uint index) { return fetchPixels(map.firstTexel + (index >> 2))[index & 3u]; }

float wrapped(float position, float size, int mode) {
    if (mode == WRAP_REPEAT) position -= size * floor((position + 0.5) / size);
    if (mode == WRAP_MIRROR) position = size - 0.5 - abs(mod(position + 0.5, 2.0 * size) - size);
    return clamp(position, 0.0, size - 1.0);
}

// The two pixels that lie either side of a position, along one axis.
uvec2 neighbours(float low, float size, int mode) {
    return uvec2(wrapped(low, size, mode), wrapped(low + 1.0, size, mode));
}

vec4 decoded(uint word, uint srgb) {
    vec4 pixel = unpackUnorm4x8(word);
    if (srgb != 0u) pixel.rgb = srgbToLinear(pixel.rgb);
    return srgb == HIGH_RANGE ? vec4(pixel.rgb * exp2(32.0 * (pixel.a - 1.0)), 1.0) : pixel;
}

vec4 readTexture(Texture map, Coordinates at, vec2 footprints) {
    vec2 uv = map.uvSet == 0u ? at.uvs[0] : at.uvs[1];
    float footprint = map.uvSet == 0u ? footprints.x : footprints.y;
    uv = vec2(dot(map.toU, vec3(uv, 1.0)), dot(map.toV, vec3(uv, 1.0)));
    if (!isFinite(uv.x + uv.y)) uv = vec2(0.0);
    float stretch =
        abs(map.toU.x * map.toV.y - map.toU.y * map.toV.x) * float(map.size.x) * float(map.size.y);
    int level = clamp(int(footprint + 0.5 * log2(stretch + 1e-30)), 0,
                      map.levels - 1); // as a whole number, in case of NaN
    uint start = pixelWord(map, uint(level));
    vec2 size = vec2(max(map.size >> level, 1));
    vec2 position = uv * size - 0.5, low = floor(position), blend = position - low;
    if (map.nearest != 0u) blend = step(0.5, blend);
    uvec2 columns = neighbours(low.x, size.x, map.wrap.x),
          rows = start + neighbours(low.y, size.y, map.wrap.y) * uint(size.x);
    uvec4 words = uvec4(pixelWord(map, rows.x + columns.x), pixelWord(map, rows.x + columns.y),
                        pixelWord(map, rows.y + columns.x), pixelWord(map, rows.y + columns.y));
    // Not mix(): GPUs take the difference, and a dim pixel drowns in the rounding of a bright one.
    vec2 across = vec2(1.0 - blend.x, blend.x);
    vec4 weights = vec4(across * (1.0 - blend.y), across * blend.y), blended = vec4(0.0);
    for (int corner = 0; corner < 4; corner++) blended += weights[corner] * decoded(words[corner], map.srgb);
    return blended * vec4(vec3(map.gain), 1.0);
}

Texture textureIn(Material material, uint slot) {
    return loadTexture(material.firstTexture + uint(bitCount(material.textureSlots & (1u << slot) - 1u)));
}

// White where the material has no texture in the slot.
vec4 readSlot(Material material, uint slot, Coordinates at, vec2 footprint) {
    if (!HAS_TEXTURES || (material.textureSlots >> slot & 1u) == 0u) return vec4(1.0);
    return readTexture(textureIn(material, slot), at, footprint);
}

// Takes the lowest slot out of a set. Looping over slots keeps one copy of the filter in a kernel.
uint takeSlot(inout uint slots) {
    uint slot = uint(findLSB(slots));
    slots &= slots - 1u;
    return slot;
}
