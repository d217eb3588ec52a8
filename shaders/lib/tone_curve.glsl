// The tone curve.
#include "lib/math.glsl"

const float MIDDLE_GRAY = 0.18;

// An S-curve that keeps middle gray. The channels leak into each other, so bright colours burn to white.
vec3 filmic(vec3 light) {
    const float contrast = 1.25, shoulder = pow(MIDDLE_GRAY, contrast) * (1.0 / MIDDLE_GRAY - 1.0);
    light = min(light, 1e12);
    float peak = largest(light);
    vec3 exposed = pow(mix(light, vec3(peak), 0.06 * peak / (peak + 2.0)) + 1e-12, vec3(contrast));
    return exposed / (exposed + shoulder);
}
