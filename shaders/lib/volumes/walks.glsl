// A ray that goes on from inside a volume or from under a surface is a walk, which the traversal kernel takes
// through many scatterings at once. Its mark is a start that is negative, and too small to matter.
#include "lib/geometry/hit.glsl"

const uint VOLUME_WALK = 0x101u, SUBSURFACE_WALK = 0x102u; // a sign and an exponent
const uint WALK_SHIFT = 23u, WALK_DETAIL = (1u << WALK_SHIFT) - 1u;

float walkMark(uint kind, uint detail) { return uintBitsToFloat(kind << WALK_SHIFT | detail); }

uint walkDetail(float mark) { return floatBitsToUint(mark) & WALK_DETAIL; }

// The detail is how many collisions it may take for one vertex, on average.
bool isVolumeWalk(float mark) { return HAS_VOLUMES && floatBitsToUint(mark) >> WALK_SHIFT == VOLUME_WALK; }

// The detail is four times the material, plus the channel that leads.
bool isSubsurfaceWalk(float mark) {
    return HAS_SUBSURFACE && floatBitsToUint(mark) >> WALK_SHIFT == SUBSURFACE_WALK;
}

// A walk that ends in a volume has met no surface. Its miss says where, and for how many vertices that
// stands.
Hit collisionHit(float distance, uint volume, float gain) {
    return Hit(0u, vec2(distance, gain), volume, NONE, false);
}

// No light is sampled against a subsurface walk, so its colour travels in place of a pdf.
float colorAsPdf(vec3 color) { return float(packUnorm4x8(vec4(sqrt(color), 0.0))); }

vec3 colorFromPdf(float pdf) {
    vec3 root = unpackUnorm4x8(uint(pdf)).rgb;
    return root * root;
}
