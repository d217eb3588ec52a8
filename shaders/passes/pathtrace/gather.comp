// Turns a batch's paths into the images of denoiser_inputs.glsl: the G-buffer, with its motion vectors.
#define READS_QUEUES_AS_TEXELS
#include "passes/pathtrace/gbuffer.glsl"
#include "passes/pathtrace/survey.glsl"
#include "passes/pathtrace/denoiser_inputs.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float TURN_IN_LOBES = 0.3; // how far the view may turn within a history
const float BRIGHTEST = 1e15;    // its square must still be a float

vec4 meanOf(uint index, uint slot) {
    vec4 total = vec4(0.0);
    uint taken = 0u;
    do {
        vec4 radiance = radianceOf(idFor(pathAt(index, taken), slot));
        if (isFinite(sum(radiance.rgb))) total += radiance;
    } while (++taken < batch.samples);
    return clamp(total / float(batch.samples), 0.0, BRIGHTEST);
}

Motion motionOf(GBufferSample gbuffer, vec3 point) {
    vec3 albedo = unpackFour(packFour(gbuffer.albedo, 0.0)).rgb;
    if (temporal.stillFrames > 0u) return Motion(albedo, vec2(0.0), 1.0);
    vec3 before = (temporal.toPrevious * vec4(point + mat3(camera.view) * gbuffer.shift, 1.0)).xyz;
    vec2 then = before.xy / temporal.previousExtent, now = point.xy / camera.extent;
    if (!isOrthographic()) {
        then /= -before.z;
        now /= -point.z;
    }
    bool wasAhead = before.z < 0.0 && isFinite(then.x + then.y + now.x + now.y);
    return Motion(albedo, wasAhead ? then - now : vec2(2.0), before.z / point.z);
}

// Gloss is stale once the view has turned by the width of its lobe, unless its motion follows what it shows.
float mostFrames(GBufferSample gbuffer, vec3 surface) {
    if ((gbuffer.flags & SHINY) == 0u || temporal.stillFrames > 0u) return temporal.mostFrames;
    vec3 before = (temporal.toPrevious * vec4(surface + mat3(camera.view) * gbuffer.shift, 1.0)).xyz;
    float turn = isOrthographic()
                     ? length(temporal.toPrevious[2].xy)
                     : distance(normalize(before), mat3(temporal.toPrevious) * normalize(surface));
    return clamp(TURN_IN_LOBES * (gbuffer.spread + (gbuffer.isBent ? 0.01 : 0.1)) / (turn + 1e-6), 3.0,
                 temporal.mostFrames);
}

void survey(uint path) {
    vec3 light = vec3(0.0);
    for (uint signal = 0u; signal < SIGNALS; signal++)
        light += radianceOf(idFor(path, FIRST_SIGNAL + signal)).rgb;
    tallyPath(light);
}

void main() {
    uint index = gl_GlobalInvocationID.x, first = pathAt(index, 0u);
    if (index >= batch.pixels) return;
    ivec2 pixel = pixelAt(batch.firstPixel + index);
    float perDistance = isOrthographic() ? 1.0 : 1.0 / length(viewPoint(pixel, 1.0));
    vec4 seen = meanOf(index, SEEN);
    if (seen.a > 0.0 && isSurveyed(first)) survey(first);
    vec3 glossSeen = HAS_SPECULAR ? meanOf(index, SEEN_IN_GLOSS).rgb : vec3(0.0);
    if (HAS_TRANSMISSION) glossSeen += meanOf(index, SEEN_IN_INNER).rgb;
    imageStore(colorImage, pixel,
               uvec4(packColor(seen.rgb + glossSeen), packPair(seen.a, 0.0),
                     packPair(luminance(seen.rgb), luminance(glossSeen))));

    uint signal = 0u;
    do {
        Illumination light = Illumination(vec3(0.0), 0.0, vec3(0.0), 0u, 0.0);
        if (hasGBuffer(first, signal)) {
            GBufferSample gbuffer = loadGBuffer(first, signal);
            Motion motion = motionOf(gbuffer, viewPoint(pixel, gbuffer.anchor * perDistance));
            imageStore(motionImage, ivec3(pixel, signal), packMotion(motion));
            light.depth = gbuffer.distance * perDistance;
            light.noise = mostFrames(gbuffer, viewPoint(pixel, light.depth));
            light.color =
                min(meanOf(index, FIRST_SIGNAL + signal).rgb / max(motion.albedo, 1e-12), BRIGHTEST) *
                step(1e-12, motion.albedo);
            light.normal = mat3(camera.view) * gbuffer.normal;
            light.flags = gbuffer.flags;
            // Sky and unlit surfaces have a motion but no light to filter. The sign keeps that apart.
            if (largest(motion.albedo) < 1e-12) light.depth = -light.depth;
        }
        imageStore(illuminationImage, ivec3(pixel, signal), packIllumination(light));
    } while (++signal < SIGNALS);
}
