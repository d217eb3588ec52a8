// The denoiser's pictures, as layers of one image. engine/renderer/denoising/passes.py makes room for them.
#extension GL_EXT_control_flow_attributes : require
#include "denoise/manners.glsl"

// After the two that the finished picture alternates between.
const uint COLORS = 2u, TILES = 3u;
// Each signal has four more.
const uint LIGHT = 0u, MOTION = 1u, SPARE = 2u, HISTORY = 3u;

uint layerOf(uint signal, uint kind) { return 4u + 4u * signal + kind; }

uvec4 fetch(uint layer, ivec2 pixel) { return imageLoad(layers, ivec3(pixel, layer)); }
void store(uint layer, ivec2 pixel, uvec4 words) { imageStore(layers, ivec3(pixel, layer), words); }

bool isWithin(ivec2 pixel, ivec2 size) { return uint(pixel.x) < uint(size.x) && uint(pixel.y) < uint(size.y); }

// A pass covers the rows from `batch.firstPixel`. Its groups take the signals in turn.
ivec2 ownPixel(uint signals) {
    return ivec2(uvec2(gl_WorkGroupID.x / signals, gl_WorkGroupID.y) * uvec2(FILTER_COLUMNS, BAND_ROWS) + gl_LocalInvocationID.xy) + ivec2(0, batch.firstPixel);
}

uint ownSignal() { return gl_WorkGroupID.x % SIGNALS; }

bool hasParallelRays() { return frame.projection[2][3] == 0.0; }

// Where this frame's ray through a pixel is at a depth, in the camera's space.
vec3 viewPoint(ivec2 pixel, float depth) {
    vec2 across = ((vec2(pixel + frame.corner) + frame.jitter) / vec2(frame.wholeSize) - 0.5) * frame.extent;
    return vec3(across * (hasParallelRays() ? 1.0 : depth), -depth);
}

struct Light {
    vec3 color;
    float noise; // the deviation of its luminance; straight from the tracer, the most frames that it may be averaged over
    vec3 normal; // in the camera's space
    uint flags;
    float depth; // 0 where there is no light of this kind
};

uvec4 packLight(Light light) { return uvec4(packFour(light.color, light.noise), packNormal(light.normal) | light.flags, floatBitsToUint(light.depth)); }

Light unpackLight(uvec4 words) {
    vec4 color = unpackFour(words.xy);
    return Light(color.rgb, color.a, unpackNormal(words.z), words.z & 3u, uintBitsToFloat(words.w));
}

struct Motion {
    vec3 tint;
    vec2 back;        // to its place a frame ago, in pictures
    float depthRatio; // its depth then over its depth now
};

// Half floats would lose slow motion if it were counted in pictures.
uint packBack(vec2 back) { return packHalf2x16(1024.0 * clamp(back, -2.0, 2.0)); }
vec2 unpackBack(uint bits) { return unpackHalf2x16(bits) / 1024.0; }

uvec4 packMotion(Motion motion) { return uvec4(packFour(motion.tint, 0.0), packBack(motion.back), floatBitsToUint(motion.depthRatio)); }
Motion unpackMotion(uvec4 words) { return Motion(unpackFour(words.xy).rgb, unpackBack(words.z), uintBitsToFloat(words.w)); }

// Catmull and Rom's cubic, sharpened without shifting anything, as each frame resamples a history again.
vec4 cubicWeights(float t, float sharpening) {
    float s = 1.0 - t;
    return vec4(0.0, s, t, 0.0) + (0.5 + sharpening) * s * t * vec4(-s, 2.0 - 3.0 * t, 3.0 * t - 1.0, -t);
}

// A signal's mean over past frames. The last word of its texel differs by layer.
struct History {
    vec3 color;
    float variance; // of one frame's luminance
    float frames;
};

uvec3 packHistory(History past) { return uvec3(packColor(past.color), packFine(sqrt(past.variance)) | uint(min(8.0 * past.frames + 0.5, 2047.0))); }
History unpackHistory(uvec3 words) { return History(unpackColor(words.xy), square(unpackFine(words.z)), float(int(words.z & 0x7ffu)) / 8.0); }

// Where a history belongs: 17 bits of depth and 15 of normal.
uint packPlace(Light light) {
    uvec3 steps = uvec3(ivec3(round(15.0 * light.normal))) & 31u;
    return (floatBitsToUint(light.depth) + 0x2000u) << 1 & 0xffff8000u | steps.x << 10 | steps.y << 5 | steps.z;
}

float depthOfPlace(uint bits) { return uintBitsToFloat((bits & 0xffff8000u) >> 1); }
vec3 normalOfPlace(uint bits) { return vec3(ivec3(uvec3(bits << 17, bits << 22, bits << 27)) >> 27) / 15.0; }
