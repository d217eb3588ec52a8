// The visibility buffer: at each sample, what kind of thing is there, and its instance.

// Between LINE and the triangles, each analytic kind has one number for its front and one for its back.
const uint NOTHING = 0u, LINE = 1u, FIRST_TRIANGLE = 32u;

uint analyticSide(uint kind, bool isBack) { return 2u * kind + uint(isBack); }

// Points and tubes come after the triangles, with their kind above their element.
const uint ROUND_SHIFT = 27u;

uint roundElement(uint kind, uint element) { return kind << ROUND_SHIFT | element; }

// Counted from the bits of 1.0, so that no id is a denormal or a NaN, which hardware may alter.
const uint ZERO_ID = 0x3f800000u;

vec2 packId(uint thing, uint instanceId) { return uintBitsToFloat(uvec2(thing, instanceId) + ZERO_ID); }

uvec2 unpackId(vec2 stored) { return floatBitsToUint(stored) - ZERO_ID; }

// From the middle of the pixel: Vulkan's standard places for four samples.
vec2 sampleOffset(uint index) {
    if (SAMPLES == 1u) return vec2(0.0);
    return (vec2(uvec2(0xa2e6u, 0xea62u) >> 4u * index & 15u) - 8.0) / 16.0;
}

// A 4x4 Bayer matrix.
float orderedDither(ivec2 pixel) {
    ivec2 p = pixel + camera.corner;
    int mixed = p.x ^ p.y;
    return (float((mixed & 1) << 3 | (p.y & 1) << 2 | (mixed & 2) | (p.y & 2) >> 1) + 0.5) / 16.0;
}
