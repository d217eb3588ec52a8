// How diffuse bounces are sampled in a kernel that has not included passes/guiding/guide.glsl.
#include "lib/warps.glsl"

#ifndef HAS_GUIDES
float guideGain(uint guide, vec3 normal, vec3 direction) { return 1.0; }

vec3 sampleDiffuse(uint guide, mat3 axes, vec2 u) { return axes * toCosineHemisphere(u); }
#endif
