// Finds each pixel's history where its surface was a frame ago, or none after a disocclusion.
// The scratch image gets that, and the new sample's luminance, which is negative where there is none.
#include "passes/svgf/history.glsl"
#include "passes/svgf/parameters.glsl"
#include "passes/svgf/pixels.glsl"

const float PIXELS_OF_SLOPE = 1.9; // that a history may lie up or down a slanted surface
const float REFLECTED_DEPTH_SLACK = 0.1;
const float SHINY_NORMAL_SLACK = 0.3;
const float TRUST_IN_FEW_TAPS = 1.2;

uint signal;
FilterParameters parameters;
vec3 expectedNormal;
float expectedDepth, depthSlack;

// From 0 to 1: how surely a pixel's history is of the expected surface.
float likeness(ivec2 pixel, float leastCosine, out History past) {
    uvec4 words = imageLoad(historyImage, ivec3(clamp(pixel, ivec2(0), temporal.previousSize - 1), signal));
    past = unpackHistory(words.xyz);
    float turned = (1.0 - dot(normalOfPlace(words.w), expectedNormal)) / (1.0 - leastCosine);
    return past.frames > 0.0
               ? saturate(2.0 - 2.0 * max(turned, abs(depthOfPlace(words.w) - expectedDepth) / depthSlack))
               : 0.0;
}

History resampled(vec2 place, float leastCosine) {
    ivec2 low = ivec2(floor(place));
    vec2 blend = place - vec2(low), moments = vec2(0.0);
    vec4 across = cubicWeights(blend.x, parameters.sharpening),
         down = cubicWeights(blend.y, parameters.sharpening);
    vec4 linear = vec4(0.0), cubic = vec4(0.0), wide = vec4(0.0);
    vec2 wideMoments = vec2(0.0);
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    const int first = LOW_QUALITY ? 1 : 0;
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
    if (linear.a < 0.01)
        return History(wide.rgb / wide.a, wideMoments.x / wide.a,
                       parameters.keptNearby * wideMoments.y / wide.a);
    vec3 color = linear.rgb / linear.a;
    if (!LOW_QUALITY) color = clamp(color + cubic.rgb - cubic.a * color, least, most);
    return History(color, moments.x / linear.a,
                   moments.y / linear.a *
                       mix(parameters.keptNearby, 1.0, saturate(TRUST_IN_FEW_TAPS * linear.a)));
}

void main() {
    ivec2 pixel = ownPixel();
    signal = stage.signal;
    parameters = parametersOf(signal);
    if (!isWithin(pixel, camera.size)) return;
    Illumination light = unpackIllumination(imageLoad(illuminationImage, ivec3(pixel, signal)));
    if (light.depth <= 0.0) {
        imageStore(scratchImage, inScratch(pixel), uvec4(0u, 0u, 0u, floatBitsToUint(ABSENT)));
        return;
    }
    Motion motion = unpackMotion(imageLoad(motionImage, ivec3(pixel, surfaceOf(signal))));
    vec2 place =
        ((vec2(pixel) + 0.5) / vec2(camera.size) + motion.vector) * vec2(temporal.previousSize) - 0.5;

    vec3 point = viewPoint(pixel, light.depth);
    float pixelWidth = -camera.extent.y / float(min(camera.wholeSize.y, temporal.previousSize.y)) *
                       (isOrthographic() ? 1.0 : light.depth);
    float facing = abs(isOrthographic() ? light.normal.z : dot(light.normal, point) / length(point));
    expectedNormal = mat3(temporal.toPrevious) * light.normal;
    expectedDepth = light.depth * motion.depthRatio;
    depthSlack = parameters.depthSlack * light.depth + PIXELS_OF_SLOPE * pixelWidth / max(facing, 0.05);
    if (light.flags != 0u) depthSlack += (hasNoSurface(signal) ? 0.7 : REFLECTED_DEPTH_SLACK) * light.depth;

    History past = History(vec3(0.0), 0.0, 0.0);
    if (temporal.keptShare > 0.0 && isWithin(ivec2(floor(place)) + 1, temporal.previousSize + 1)) {
        past = resampled(place,
                         1.0 - ((light.flags & SHINY) != 0u ? SHINY_NORMAL_SLACK : parameters.normalSlack));
    }
    past.frames = min(past.frames * temporal.keptShare,
                      light.noise * (temporal.stillFrames > 0u ? 1.0 : parameters.framesShare));
    imageStore(scratchImage, inScratch(pixel),
               uvec4(packHistory(past), floatBitsToUint(luminance(light.color))));
}
