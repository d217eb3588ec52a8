// What SVGF keeps of each signal from frame to frame.
#include "passes/pathtrace/denoiser_inputs.glsl"

// A signal's mean over past frames. The last word of its texel differs by image.
struct History {
    vec3 color;
    float variance; // of one frame's luminance
    float frames;
};

uvec3 packHistory(History past) {
    return uvec3(packColor(past.color),
                 packFine(sqrt(past.variance)) | uint(min(8.0 * past.frames + 0.5, 2047.0)));
}
History unpackHistory(uvec3 words) {
    return History(unpackColor(words.xy), square(unpackFine(words.z)), float(int(words.z & 0x7ffu)) / 8.0);
}

// In the scratch image, in place of a sample's luminance. Read as a depth, it marks the signal absent too.
const float ABSENT = -2.0;

// Where a history belongs: 17 bits of depth and 15 of normal.
uint packPlace(Illumination light) {
    uvec3 steps = uvec3(ivec3(round(15.0 * light.normal))) & 31u;
    return (floatBitsToUint(light.depth) + 0x2000u) << 1 & 0xffff8000u | steps.x << 10 | steps.y << 5 |
           steps.z;
}

float depthOfPlace(uint bits) { return uintBitsToFloat((bits & 0xffff8000u) >> 1); }
vec3 normalOfPlace(uint bits) { return vec3(ivec3(uvec3(bits << 17, bits << 22, bits << 27)) >> 27) / 15.0; }
