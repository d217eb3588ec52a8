// What the graphics pipelines leave at each sample: what kind of thing is there, and its row.
#include "raster/interface.glsl"

const uint NOTHING = 0u, SPHERE_FRONT = 1u, SPHERE_BACK = 2u, LINE = 3u, FIRST_TRIANGLE = 4u;

// Counted from the bits of 1.0, so that no id is a denormal or a NaN, which hardware may alter.
const uint ZERO_ID = 0x3f800000u;

vec2 packId(uint kind, uint row) { return uintBitsToFloat(uvec2(kind, row) + ZERO_ID); }

uvec2 unpackId(vec2 stored) { return floatBitsToUint(stored) - ZERO_ID; }

// From the middle of the pixel: Vulkan's standard places for four samples.
vec2 sampleOffset(uint index) {
    if (SAMPLES == 1u) return vec2(0.0);
    return (vec2(uvec2(0xa2e6u, 0xea62u) >> 4u * index & 15u) - 8.0) / 16.0;
}

// A 4x4 Bayer matrix.
float orderedDither(ivec2 pixel) {
    ivec2 p = pixel + frame.corner;
    int mixed = p.x ^ p.y;
    return (float((mixed & 1) << 3 | (p.y & 1) << 2 | (mixed & 2) | (p.y & 2) >> 1) + 0.5) / 16.0;
}
