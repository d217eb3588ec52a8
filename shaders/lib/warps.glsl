// From the unit square to other domains.
#include "lib/math.glsl"

// Shirley and Chiu 1997: keeps neighbours together.
vec2 toDisc(vec2 u) {
    vec2 p = 2.0 * u - 1.0 + ROUNDING;
    bool wide = abs(p.x) > abs(p.y);
    float angle = PI / 4.0 * (wide ? p.y / p.x : p.x / p.y);
    vec2 along = vec2(cos(angle), sin(angle));
    return wide ? p.x * along : p.y * along.yx;
}

vec2 fromDisc(vec2 p) {
    bool wide = abs(p.x) > abs(p.y);
    vec2 along = wide ? p : p.yx;
    vec2 square = sign(along.x) * length(p) * vec2(1.0, 4.0 / PI * atan(along.y / (along.x + 1e-30)));
    return 0.5 + 0.5 * (wide ? square : square.yx);
}

vec3 toCosineHemisphere(vec2 u) {
    vec2 p = toDisc(u);
    return vec3(p, sqrt(max(1.0 - dot(p, p), 1e-8)));
}

// Uniform over the cap of the unit sphere that reaches `height` down from +Z; 2 is the whole sphere.
vec3 toCap(vec2 u, float height) {
    vec2 p = toDisc(u);
    float drop = dot(p, p) * height;
    return vec3(p * safeSqrt(height * (2.0 - drop)), 1.0 - drop);
}

// Heitz 2019, "A Low-Distortion Map Between Triangle and Square". Gives the weights of corners 1 and 2.
vec2 toTriangle(vec2 u) {
    return u.y > u.x ? vec2(0.5 * u.x, u.y - 0.5 * u.x) : vec2(u.x - 0.5 * u.y, 0.5 * u.y);
}

// The weight of a sample in multiple importance sampling (MIS): Veach 1997.
float powerHeuristic(float pdf, float otherPdf) { return 1.0 / (1.0 + square(min(otherPdf / pdf, 1e18))); }
