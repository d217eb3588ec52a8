// Finds each pixel's history where its surface was a frame ago. SPARE gets that, and the new sample's luminance.
#include "denoise/layers.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

const float PIXELS_OF_SLOPE = 1.9; // that a history may lie up or down a slanted surface
const float REFLECTED_DEPTH_SLACK = 0.1;
const float SHINY_NORMAL_SLACK = 0.3;
const float TRUST_IN_FEW_TAPS = 1.2;

uint signal;
Manner manner;
vec3 expectedNormal;
float expectedDepth, depthSlack;

// From 0 to 1: how surely a pixel's history is of the expected surface.
float likeness(ivec2 pixel, float leastCosine, out History past) {
    uvec4 words = fetch(layerOf(signal, HISTORY), clamp(pixel, ivec2(0), frame.previousSize - 1));
    past = unpackHistory(words.xyz);
    float turned = (1.0 - dot(normalOfPlace(words.w), expectedNormal)) / (1.0 - leastCosine);
    return past.frames > 0.0 ? saturate(2.0 - 2.0 * max(turned, abs(depthOfPlace(words.w) - expectedDepth) / depthSlack)) : 0.0;
}

History resampled(vec2 place, float leastCosine) {
    ivec2 low = ivec2(floor(place));
    vec2 blend = place - vec2(low), moments = vec2(0.0);
    vec4 across = cubicWeights(blend.x, manner.sharpening), down = cubicWeights(blend.y, manner.sharpening);
    vec4 linear = vec4(0.0), cubic = vec4(0.0), wide = vec4(0.0);
    vec2 wideMoments = vec2(0.0);
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    const int first = IS_FRUGAL ? 1 : 0;
    [[unroll]] for (int y = first; y < 4 - first; y++) {
        [[unroll]] for (int x = first; x < 4 - first; x++) {
            History past;
            float like = likeness(low + ivec2(x, y) - 1, leastCosine, past);
            cubic += like * across[x] * down[y] * vec4(past.color, 1.0);
            wide += like * past.frames * vec4(past.color, 1.0);
            wideMoments += like * past.frames * vec2(past.variance, past.frames);
            least = like > 0.0 ? min(least, past.color) : least;
            most = like > 0.0 ? max(most, past.color) : most;
            if (x == 0 || x == 3 || y == 0 || y == 3) continue;
            float weight = like * (x == 1 ? 1.0 - blend.x : blend.x) * (y == 1 ? 1.0 - blend.y : blend.y);
            linear += weight * vec4(past.color, 1.0);
            moments += weight * vec2(past.variance, past.frames);
        }
    }
    if (wide.a == 0.0) return History(vec3(0.0), 0.0, 0.0);
    // Things thinner than a pixel are met in some frames only, and a little way off.
    if (linear.a < 0.01) return History(wide.rgb / wide.a, wideMoments.x / wide.a, manner.keptNearby * wideMoments.y / wide.a);
    vec3 color = linear.rgb / linear.a;
    if (!IS_FRUGAL) color = clamp(color + cubic.rgb - cubic.a * color, least, most);
    return History(color, moments.x / linear.a, moments.y / linear.a * mix(manner.keptNearby, 1.0, saturate(TRUST_IN_FEW_TAPS * linear.a)));
}

void main() {
    ivec2 pixel = ownPixel(SIGNALS);
    signal = ownSignal();
    manner = mannerOf(signal);
    if (!isWithin(pixel, frame.size)) return;
    Light light = unpackLight(fetch(layerOf(signal, LIGHT), pixel));
    if (light.depth <= 0.0) {
        store(layerOf(signal, SPARE), pixel, uvec4(0u, 0u, 0u, floatBitsToUint(-1.0)));
        return;
    }
    Motion motion = unpackMotion(fetch(layerOf(signal, MOTION), pixel));
    vec2 place = ((vec2(pixel) + 0.5) / vec2(frame.size) + motion.back) * vec2(frame.previousSize) - 0.5;

    vec3 point = viewPoint(pixel, light.depth);
    float pixelWidth = -frame.extent.y / float(min(frame.wholeSize.y, frame.previousSize.y)) * (hasParallelRays() ? 1.0 : light.depth);
    float facing = abs(hasParallelRays() ? light.normal.z : dot(light.normal, point) / length(point));
    expectedNormal = mat3(frame.toPrevious) * light.normal;
    expectedDepth = light.depth * motion.depthRatio;
    depthSlack = manner.depthSlack * light.depth + PIXELS_OF_SLOPE * pixelWidth / max(facing, 0.05);
    if (light.flags != 0u) depthSlack += (isHaze(signal) ? 0.7 : REFLECTED_DEPTH_SLACK) * light.depth;

    History past = History(vec3(0.0), 0.0, 0.0);
    if (frame.keptShare > 0.0 && isWithin(ivec2(floor(place)) + 1, frame.previousSize + 1)) {
        past = resampled(place, 1.0 - ((light.flags & SHINY) != 0u ? SHINY_NORMAL_SLACK : manner.normalSlack));
    }
    past.frames = min(past.frames * frame.keptShare, light.noise * (frame.stillFrames > 0u ? 1.0 : manner.framesShare));
    store(layerOf(signal, SPARE), pixel, uvec4(packHistory(past), floatBitsToUint(luminance(light.color))));
}
