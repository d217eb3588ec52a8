// Turns a batch's paths into pictures: the light that is seen directly, and each signal with its motion.
#define RUNS_ALONE
#include "denoise/guides.glsl"
#include "denoise/layers.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float TURN_IN_LOBES = 0.3; // how far the view may turn within a history
const float BRIGHTEST = 1e15; // its square must still be a float

vec4 meanOf(uint index, uint slot) {
    vec4 total = vec4(0.0);
    uint taken = 0u;
    do {
        vec4 radiance = radianceOf(idFor(pathAt(index, taken), slot));
        if (isFinite(sum(radiance.rgb))) total += radiance;
    } while (++taken < batch.samples);
    return clamp(total / float(batch.samples), 0.0, BRIGHTEST);
}

Motion motionOf(Guide guide, vec3 point) {
    vec3 tint = unpackFour(packFour(guide.tint, 0.0)).rgb;
    if (frame.stillFrames > 0u) return Motion(tint, vec2(0.0), 1.0);
    vec3 before = (frame.toPrevious * vec4(point + mat3(frame.view) * guide.shift, 1.0)).xyz;
    vec2 then = before.xy / frame.previousExtent, now = point.xy / frame.extent;
    if (!hasParallelRays()) {
        then /= -before.z;
        now /= -point.z;
    }
    bool wasAhead = before.z < 0.0 && isFinite(then.x + then.y + now.x + now.y);
    return Motion(tint, wasAhead ? then - now : vec2(2.0), before.z / point.z);
}

// Gloss is stale once the view has turned by the width of its lobe, unless its motion follows what it shows.
float mostFrames(Guide guide, vec3 surface) {
    if ((guide.flags & SHINY) == 0u || frame.stillFrames > 0u) return frame.mostFrames;
    vec3 before = (frame.toPrevious * vec4(surface + mat3(frame.view) * guide.shift, 1.0)).xyz;
    float turn = hasParallelRays() ? length(frame.toPrevious[2].xy) : distance(normalize(before), mat3(frame.toPrevious) * normalize(surface));
    return clamp(TURN_IN_LOBES * (guide.spread + (guide.isBent ? 0.01 : 0.1)) / (turn + 1e-6), 3.0, frame.mostFrames);
}

void main() {
    uint index = gl_GlobalInvocationID.x, first = pathAt(index, 0u);
    if (index >= batch.pixels) return;
    ivec2 pixel = pixelAt(batch.firstPixel + index);
    float perDistance = hasParallelRays() ? 1.0 : 1.0 / length(viewPoint(pixel, 1.0));
    vec4 seen = meanOf(index, SEEN);
    vec3 glossSeen = HAS_SPECULAR ? meanOf(index, SEEN_IN_GLOSS).rgb : vec3(0.0);
    store(COLORS, pixel, uvec4(packColor(seen.rgb + glossSeen), packPair(seen.a, 0.0), packPair(luminance(seen.rgb), luminance(glossSeen))));

    uint signal = 0u;
    do {
        Light light = Light(vec3(0.0), 0.0, vec3(0.0), 0u, 0.0);
        if (hasGuide(first, signal)) {
            Guide guide = loadGuide(first, signal);
            Motion motion = motionOf(guide, viewPoint(pixel, guide.anchor * perDistance));
            store(layerOf(signal, MOTION), pixel, packMotion(motion));
            light.depth = guide.distance * perDistance;
            light.noise = mostFrames(guide, viewPoint(pixel, light.depth));
            light.color = min(meanOf(index, FIRST_SIGNAL + signal).rgb / max(motion.tint, 1e-12), BRIGHTEST) * step(1e-12, motion.tint);
            light.normal = mat3(frame.view) * guide.normal;
            light.flags = guide.flags;
            // Sky and unlit surfaces have a motion but no light to filter. The sign keeps that apart.
            if (largest(motion.tint) < 1e-12) light.depth = -light.depth;
        }
        store(layerOf(signal, LIGHT), pixel, packLight(light));
    } while (++signal < SIGNALS);
}
