// One scattering of a path: a shadow ray toward a light (next-event estimation, NEE), and the path's next
// ray.
#include "passes/guiding/guide.glsl"
#include "passes/guiding/lessons.glsl"
#include "lib/lights/lights.glsl"
#include "lib/materials/bsdf.glsl"
#include "lib/media.glsl"
#include "passes/pathtrace/gbuffer.glsl"
#include "passes/pathtrace/merging.glsl"
#include "passes/pathtrace/ray_cones.glsl"
#include "passes/pathtrace/subsurface.glsl"

// A path's pdf when the lights were given all the weight, and only the unsampled sky is left to find.
const float LIGHTS_TAKEN = -1.0;

bool isLastBounce() { return batch.depth + 1u == integrator.bounces; }

// The light's sample is weighed against the BSDF's by MIS.
void sendShadowRay(Path path, vec3 origin, LightSample light, BsdfEvaluation scattering,
                   bool takesAllWeight) {
    if (batch.depth + 1u < integrator.firstBounce) return;
    Ray ray = Ray(origin, 0.0, light.direction, light.distance);
    float weight = light.pdf > 0.0 && !takesAllWeight ? powerHeuristic(light.pdf, scattering.pdf) : 1.0;
    if (light.emitter == NONE) weight *= shareOfDistantLight(path, origin, light.direction, light.pdf);
    else weight *= shareOfNearLight(path, light.emitter, origin, light.direction, light.distance);
    vec3 brought = path.throughput * scattering.value * light.light * weight;
    if (!isInGlass(path.media)) brought *= fogTransmittance(ray);
    else if (light.emitter != NONE) brought *= mediumTransmittance(path.media, light.distance);
    if (largest(brought) > 0.0 && isFinite(sum(brought) + sum(origin) + sum(light.direction)))
        queueShadow(QUEUE_SHADOWS, ray, path.id, brought);
}

// Only paths under a third of their first strength are thinned; harsher settings gave more noise a second.
const float ROULETTE_GAIN = 3.0, HARD_ROULETTE_GAIN = 1.5 * SPARSE_SHARE;

bool survivesRoulette(inout Path path, Sampler source) {
    float strength = largest(path.throughput) * path.gain; // or it would end the paths that guides favour
    if (!(strength > 0.0)) return false;
    if (integrator.roulette == 0u || batch.depth == 0u || WRITES_GBUFFER && (path.id & PRIMARY) != 0u)
        return true;
    if (isInGlass(path.media)) strength *= 2.25; // what leaving the glass gives back
    bool isThinned = THINS_HARD && slotOf(path.id) == FIRST_SIGNAL + INDIRECT;
    float probability = saturate((isThinned ? HARD_ROULETTE_GAIN : ROULETTE_GAIN) * strength);
    path.throughput /= probability;
    return stratified(source, FOR_ROULETTE, batch.depth).x < probability;
}

void sendOn(Path path, Sampler source) {
    bool hasSky = largest(scene.skyTop + scene.skyBottom) > 0.0;
    if (path.pdf == LIGHTS_TAKEN && !hasSky) return;
    if (!survivesRoulette(path, source) || !isFinite(sum(path.ray.origin) + sum(path.ray.direction))) return;
    if (isLastBounce() && (path.pdf == LIGHTS_TAKEN || integrator.emissive == EMISSIVE_NONE))
        path.id |= SEEKS_SKY;
    queuePath(path);
}

// The shadow ray still ends where it did.
void moveOrigin(inout vec3 origin, inout LightSample light, vec3 shift) {
    origin += shift;
    if (light.distance == INFINITE || light.distance <= 0.0 || shift == vec3(0.0)) return;
    vec3 toEnd = light.distance * light.direction - shift;
    light.distance = length(toEnd);
    light.direction = toEnd / light.distance;
}

bool meetsFront(Path path, SurfaceInteraction interaction) {
    return dot(interaction.normal, path.ray.direction) <= 0.0;
}

uint normalForLights(Bsdf bsdf) {
    return HAS_EMITTERS && !transmits(bsdf) ? packDirection(bsdf.axes[2]) : NO_DIRECTION;
}

// So deep in a path, one ray less is worth more than a second way of finding the lights.
bool lightsTakeAll(Bsdf bsdf) {
    bool areEnough = integrator.emissive != EMISSIVE_UNSAMPLED && scene.skyProbability == 0.0;
    return areEnough && isLastBounce() && batch.depth >= 2u && isRoughThroughout(bsdf);
}

struct Candidates {
    uint count;
    float usualLight; // that the pixel has had, summed over its colours; 0 if that is not known
};

// A light that would bring far more than the pixel has had is most likely behind a wall.
float chanceOfArriving(float light, float usualLight) {
    const float PLAUSIBLE_GAIN = 32.0, LEAST_CHANCE = 1e-4;
    return usualLight > 0.0 ? max(1.0 / (1.0 + square(light / (PLAUSIBLE_GAIN * usualLight))), LEAST_CHANCE)
                            : 1.0;
}

// Resampled importance sampling (RIS): of several samples of the lights, keeps one in proportion to what it
// would bring (Talbot et al. 2005).
LightSample resampleLights(vec3 position, Bsdf bsdf, Sampler source, Candidates candidates,
                           out BsdfEvaluation scattering) {
    LightSample chosen;
    float total = 0.0, chosenTargetPdf, u = WRITES_GBUFFER ? independent(source, FOR_LENS, batch.depth) : 0.0;
    uint taken = 0u;
    do {
        Sampler own = WRITES_GBUFFER ? Sampler(source.seed, source.index * candidates.count + taken) : source;
        LightSample light = sampleLights(position, unpackDirection(normalForLights(bsdf)), own, batch.depth);
        BsdfEvaluation found = evaluateBsdf(bsdf, light.direction);
        float targetPdf = sum(found.value * light.light);
        targetPdf = targetPdf > 0.0 && isFinite(targetPdf) ? targetPdf : 0.0;
        if (WRITES_GBUFFER) targetPdf *= chanceOfArriving(targetPdf, candidates.usualLight);
        total += targetPdf;
        if (taken == 0u || targetPdf > 0.0 && choose(u, targetPdf / total)) {
            chosen = light;
            chosenTargetPdf = targetPdf;
            scattering = found;
        }
    } while (WRITES_GBUFFER && ++taken < candidates.count);
    if (WRITES_GBUFFER) chosen.light *= total / (float(candidates.count) * max(chosenTargetPdf, 1e-37));
    return chosen;
}

// The light that the shadow ray brings goes to the path numbered `lit`.
void nextEventEstimation(Path path, uint lit, SurfaceInteraction interaction, Material material, Bsdf bsdf,
                         Media beyond, Sampler source, Candidates candidates) {
    vec3 towardViewer = meetsFront(path, interaction) ? interaction.normal : -interaction.normal;
    path.id = lit;
    path.lobe = HAS_PHOTONS && path.etendue > 0.0 ? lobeOf(material, false) : 0.0;
    if (HAS_LIGHTS && isRoughAnywhere(bsdf)) {
        vec3 position = spawnPoint(interaction, towardViewer);
        BsdfEvaluation scattering;
        LightSample light = resampleLights(position, bsdf, source, candidates, scattering);
        if (transmits(bsdf) && dot(light.direction, bsdf.axes[2]) < 0.0) {
            path.media = beyond;
            moveOrigin(position, light, -2.0 * interaction.rayOffset * towardViewer);
        } else if (HAS_ATTRIBUTES) {
            // Grazing light starts from the curved surface, or the facets of a smooth mesh would shade each
            // other.
            moveOrigin(position, light,
                       interaction.bulge * (1.0 - smoothstep(0.1, 0.2, dot(towardViewer, light.direction))));
        }
        sendShadowRay(path, position, light, scattering, lightsTakeAll(bsdf));
    }
}

void noteGuidance(inout Path path, Bsdf bsdf, vec3 direction) {
    if (dot(direction, bsdf.axes[2]) <= 0.0) return;
    path.gain *= mix(1.0, guideGain(bsdf.guide, bsdf.axes[2], direction), bsdf.diffuseProbability);
    if (trainsGuides()) startLesson(path.id, bsdf.guide, binOf(bsdf.axes[2], direction));
}

// `mergedArea` is 0 unless photons were merged here.
void leaveSurface(Path path, SurfaceInteraction interaction, Bsdf bsdf, BsdfSample bounce, Media beyond,
                  Material material, float mergedArea, Sampler source) {
    vec3 towardViewer = meetsFront(path, interaction) ? interaction.normal : -interaction.normal;
    path.throughput *= bounce.weight;
    if (HAS_CLEAR_GLASS && bounce.goesThrough && (material.flags & MATERIAL_CLEAR) != 0u) {
        // The same ray goes on, as shadow rays do, and keeps the pdf that they are weighed against.
        path.ray.start = beyondPane(interaction, path.ray.direction);
        sendOn(path, source);
        return;
    }
    // A shading normal can aim at the wrong side of the real surface; mirroring loses no light.
    float height = dot(bounce.direction, towardViewer);
    if (height < 0.0 != bounce.goesThrough) bounce.direction -= 2.0 * height * towardViewer;
    if (bounce.goesThrough && !entersSubsurface(bounce)) path.media = beyond;
    path.lobe = HAS_PHOTONS && path.etendue > 0.0 ? lobeOf(material, bounce.pdf == 0.0) : 0.0;
    if (mergedArea > 0.0 && bounce.pdf > 0.0)
        path.etendue = etendueOf(mergedArea, dot(bounce.direction, bsdf.axes[2]), bounce.pdf);
    path.ray = Ray(spawnPoint(interaction, bounce.goesThrough ? -towardViewer : towardViewer), 0.0,
                   bounce.direction, INFINITE);
    path.pdf = lightsTakeAll(bsdf) ? LIGHTS_TAKEN : bounce.pdf;
    path.normal = normalForLights(bsdf);
    if (!WRITES_GBUFFER && bsdf.guide != NONE && bounce.pdf > 0.0) noteGuidance(path, bsdf, bounce.direction);
    path.cone = widenedCone(path.cone, interaction.distance, bounce.pdf);
    if (entersSubsurface(bounce)) enterSubsurface(path, bsdf, material, source);
    sendOn(path, source);
}
