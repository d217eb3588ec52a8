// Finds each pixel's history where its surface was a frame ago. SPARE gets that, and the new sample's luminance.
#include "denoise/layers.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

uint signal;
vec3 expectedNormal;
float expectedDepth, depthSlack, leastCosine;

History total = History(vec3(0.0), 0.0, 0.0);
float totalWeight = 0.0;

void consider(ivec2 pixel, float weight) {
    uvec4 words = fetch(layerOf(signal, HISTORY), clamp(pixel, ivec2(0), frame.previousSize - 1));
    History past = unpackHistory(words.xyz);
    bool fits = past.frames > 0.0 && abs(depthOfPlace(words.w) - expectedDepth) <= depthSlack && dot(normalOfPlace(words.w), expectedNormal) > leastCosine;
    weight = fits ? weight : 0.0;
    total = History(total.color + weight * past.color, total.power + weight * past.power, total.frames + weight * past.frames);
    totalWeight += weight;
}

void main() {
    ivec2 pixel = ownPixel(SIGNALS);
    signal = ownSignal();
    if (!isWithin(pixel, frame.size)) return;
    Light light = unpackLight(fetch(layerOf(signal, LIGHT), pixel));
    if (light.depth <= 0.0) {
        store(layerOf(signal, SPARE), pixel, uvec4(0u, 0u, 0u, floatBitsToUint(-1.0)));
        return;
    }
    Motion motion = unpackMotion(fetch(layerOf(signal, MOTION), pixel));
    vec2 place = ((vec2(pixel) + 0.5) / vec2(frame.size) + motion.back) * vec2(frame.previousSize) - 0.5, blend = fract(place);
    ivec2 low = ivec2(floor(place));

    vec3 point = viewPoint(pixel, light.depth);
    float pixelWidth = -frame.extent.y / float(min(frame.wholeSize.y, frame.previousSize.y)) * (hasParallelRays() ? 1.0 : light.depth);
    float facing = abs(hasParallelRays() ? light.normal.z : dot(light.normal, point) / length(point));
    expectedNormal = mat3(frame.toPrevious) * light.normal;
    expectedDepth = light.depth * motion.depthRatio;
    depthSlack = T(1) * light.depth + 2.0 * pixelWidth / max(facing, 0.05);
    if (light.flags != 0u) depthSlack += (isHaze(signal) ? 0.5 : 0.15) * light.depth;
    leastCosine = (light.flags & SHINY) != 0u ? T(3) : T(2);

    if (frame.keptShare > 0.0 && isWithin(low + 1, frame.previousSize + 1)) {
        for (int tap = 0; tap < 4; tap++) {
            ivec2 offset = ivec2(tap & 1, tap >> 1);
            vec2 weights = mix(1.0 - blend, blend, vec2(offset));
            consider(low + offset, weights.x * weights.y + 1e-4);
        }
        if (!IS_FRUGAL && totalWeight == 0.0) {
            // Things thinner than a pixel are met in some frames only, and a little way off.
            leastCosine -= T(4);
            depthSlack *= 2.0;
            for (int tap = 0; tap < 9; tap++) consider(ivec2(round(place)) + 2 * ivec2(tap % 3 - 1, tap / 3 - 1), 1.0);
            total.frames *= 0.5;
        }
    }
    float scale = 1.0 / max(totalWeight, 1e-9);
    History past = History(scale * total.color, scale * total.power, min(scale * total.frames * frame.keptShare, light.noise));
    store(layerOf(signal, SPARE), pixel, uvec4(packHistory(past), floatBitsToUint(luminance(light.color))));
}
