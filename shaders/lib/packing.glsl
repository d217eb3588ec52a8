// Floats cut short. They keep their whole range, so light needs no exposure to be stored.
#include "lib/math.glsl"

// 16 bits each: a sign, the exponent, and 7 bits more.
uint packPair(float a, float b) {
    return (floatBitsToUint(a) + 0x8000u) >> 16 | (floatBitsToUint(b) + 0x8000u) & 0xffff0000u;
}
vec2 unpackPair(uint bits) { return uintBitsToFloat(uvec2(bits << 16, bits & 0xffff0000u)); }

uvec2 packFour(vec3 v, float w) { return uvec2(packPair(v.x, v.y), packPair(v.z, w)); }
vec4 unpackFour(uvec2 bits) { return vec4(unpackPair(bits.x), unpackPair(bits.y)); }

// 21 bits with no sign, in the top of a word: fine enough for a mean of hundreds of frames.
const uint FINE_BITS = 0xfffff800u;

uint packFine(float x) { return (floatBitsToUint(x) + 0x200u) << 1 & FINE_BITS; }
float unpackFine(uint bits) { return uintBitsToFloat((bits & FINE_BITS) >> 1); }

uvec2 packColor(vec3 color) {
    uint blue = packFine(color.b);
    return uvec2(packFine(color.r) | blue >> 21, packFine(color.g) | blue >> 10 & 0x7ffu);
}

vec3 unpackColor(uvec2 bits) {
    return vec3(unpackFine(bits.x), unpackFine(bits.y), unpackFine(bits.x << 21 | (bits.y & 0x7ffu) << 10));
}

// Ten bits an axis, which leaves the two lowest of the word free.
uint packNormal(vec3 normal) {
    uvec3 steps = uvec3(ivec3(round(511.0 * normal))) & 0x3ffu;
    return steps.x << 22 | steps.y << 12 | steps.z << 2;
}

vec3 unpackNormal(uint bits) { return vec3(ivec3(uvec3(bits, bits << 10, bits << 20)) >> 22) / 511.0; }
