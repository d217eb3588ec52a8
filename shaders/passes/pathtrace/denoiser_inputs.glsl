// The images that the integrator leaves for the denoiser:
// illuminationImage holds each signal's demodulated light with its G-buffer, and motionImage each surface's
// albedo and motion vector. colorImage holds the light that is seen directly, which is not filtered.
#include "passes/pathtrace/signals.glsl"

struct Illumination {
    vec3 color;
    float noise; // the deviation of its luminance; straight from the tracer, the most frames that it may be
                 // averaged over
    vec3 normal; // in the camera's space
    uint flags;
    float depth; // 0 where there is no light of this kind
};

// Straight from the tracer, the colour of a pixel that sent no path.
const vec3 NO_SAMPLE = vec3(-1.0);

bool isSampled(Illumination light) { return light.color.r >= 0.0; }

uvec4 packIllumination(Illumination light) {
    return uvec4(packFour(light.color, light.noise), packNormal(light.normal) | light.flags,
                 floatBitsToUint(light.depth));
}

Illumination unpackIllumination(uvec4 words) {
    vec4 color = unpackFour(words.xy);
    return Illumination(color.rgb, color.a, unpackNormal(words.z), words.z & 3u, uintBitsToFloat(words.w));
}

struct Motion {
    vec3 albedo;
    vec2 vector;      // to its place a frame ago, in pictures
    float depthRatio; // its depth then over its depth now
};

// Half floats would lose slow motion if it were counted in pictures.
uint packMotionVector(vec2 motionVector) { return packHalf2x16(1024.0 * clamp(motionVector, -2.0, 2.0)); }
vec2 unpackMotionVector(uint bits) { return unpackHalf2x16(bits) / 1024.0; }

uvec4 packMotion(Motion motion) {
    return uvec4(packFour(motion.albedo, 0.0), packMotionVector(motion.vector),
                 floatBitsToUint(motion.depthRatio));
}
Motion unpackMotion(uvec4 words) {
    return Motion(unpackFour(words.xy).rgb, unpackMotionVector(words.z), uintBitsToFloat(words.w));
}
