// Turns a batch's paths into the images of denoiser_inputs.glsl: the G-buffer, with its motion vectors.
#define READS_QUEUES_AS_TEXELS
#include "passes/pathtrace/motion_vectors.glsl"
#include "passes/pathtrace/survey.glsl"
#include "passes/radiance_cache/cells.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float TURN_IN_LOBES = 0.3; // how far the view may turn within a history
const float DEEP_ALBEDO = 0.04;  // even, as one reflection's texture says nothing of the others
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

// A cell that is not there yet is asked for.
void train(Training training, vec3 light, uint path) {
    Cell cell;
    uint slot = findCell(training.key, integrator.cacheSlots, cell);
    if (slot == NONE) return;
    if (cell.key == 0u) {
        atomicMax(cacheSums[cellCountAt(slot)], training.key);
    } else if (atomicAdd(cacheSums[cellCountAt(slot)], 1u) < MOST_CELL_SAMPLES) {
        vec3 steps = light * (STEPS_A_LEVEL / training.level);
        steps *= min(MOST_STEPS / max(largest(steps), 1.0), 1.0);
        uvec3 whole = uvec3(steps + unitFloat(hash(path + integrator.seed)));
        for (uint channel = 0u; channel < 3u; channel++)
            atomicAdd(cacheSums[4u * slot + channel], whole[channel]);
    }
}

// The mean of the samples that a signal has, or NO_SAMPLE.
vec3 signalAt(uint index, uint signal) {
    vec4 total = vec4(0.0);
    uint taken = 0u;
    do {
        uint path = pathAt(index, taken);
        vec4 radiance = radianceOf(idFor(path, FIRST_SIGNAL + signal));
        if (isInner(signal)) radiance.rgb += radianceOf(idFor(path, DEEP)).rgb;
        if (radiance.a == TRAINS) {
            Training training = loadTraining(path);
            vec3 found = radianceOf(idFor(path, TRAINED)).rgb;
            if (isFinite(sum(found))) train(training, found, path);
            radiance.rgb += training.throughput * found;
        }
        if (radiance.a != UNSAMPLED)
            total += vec4(isFinite(sum(radiance.rgb)) ? radiance.rgb : vec3(0.0), 1.0);
    } while (++taken < batch.samples);
    return total.a > 0.0 ? clamp(total.rgb / total.a, 0.0, BRIGHTEST) : NO_SAMPLE;
}

// Gloss is stale once the view has turned by the width of its lobe, unless its motion follows what it shows.
float mostFrames(GBufferSample gbuffer, vec3 surface) {
    if ((gbuffer.flags & SHINY) == 0u || integrator.temporal.stillFrames > 0u)
        return integrator.temporal.mostFrames;
    vec3 before = pointBefore(gbuffer, surface);
    float turn = isOrthographic()
                     ? length(integrator.temporal.toPrevious[2].xy)
                     : distance(normalize(before), mat3(integrator.temporal.toPrevious) * normalize(surface));
    return clamp(TURN_IN_LOBES * (gbuffer.spread + (gbuffer.isBent ? 0.01 : 0.1)) / (turn + 1e-6), 3.0,
                 integrator.temporal.mostFrames);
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
            if (hasDeep(first, signal)) gbuffer.albedo = vec3(DEEP_ALBEDO);
            Motion motion = motionOf(gbuffer, pixel);
            if (signal >= DIRECT)
                imageStore(motionImage, ivec3(pixel, surfaceOf(signal)), packMotion(motion));
            light.depth = gbuffer.distance * depthPerDistance(pixel);
            light.noise = mostFrames(gbuffer, viewPoint(pixel, light.depth));
            light.color = signalAt(index, signal);
            if (isSampled(light))
                light.color =
                    min(light.color / max(motion.albedo, 1e-12), BRIGHTEST) * step(1e-12, motion.albedo);
            light.normal = viewDirection(pixel, gbuffer.normal);
            light.flags = gbuffer.flags;
            // Sky and unlit surfaces have a motion but no light to filter. The sign keeps that apart.
            if (largest(motion.albedo) < 1e-12)
                light = Illumination(vec3(0.0), 0.0, light.normal, light.flags, -light.depth);
        }
        imageStore(illuminationImage, ivec3(pixel, signal), packIllumination(light));
    } while (++signal < SIGNALS);
}
