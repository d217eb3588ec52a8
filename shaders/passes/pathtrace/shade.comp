// The integrator. Takes each traced path one step on: adds the light that it found, and scatters it.
// With WRITES_GBUFFER the light is kept apart in signals, each with the surface that the denoiser filters it
// along.
#define READS_QUEUES_AS_TEXELS
#include "passes/pathtrace/arrival.glsl"
#include "passes/pathtrace/haze.glsl"
#include "passes/pathtrace/shortcuts.glsl"
#include "passes/pathtrace/volume_outputs.glsl"

layout(local_size_x = GROUP_SIZE) in;

// For RIS at a primary surface.
const uint LIGHT_CANDIDATES = LOW_QUALITY               ? (HAS_EMITTERS && HAS_SUNS ? 2u : 1u)
                              : HAS_EMITTERS            ? 4u
                              : HAS_SKY_MAP && HAS_SUNS ? 2u
                                                        : 1u;

const bool HAS_VEILS = WRITES_GBUFFER && HAS_BLENDING;

Sampler pathSampler(uint path) { return WRITES_GBUFFER ? tileSampler(path) : samplerOf(path); }

bool showsData() { return !WRITES_GBUFFER && integrator.view != VIEW_PATH; }

vec3 dataView(float distance, vec3 normal, vec3 color) {
    if (integrator.view == VIEW_NORMALS) return 0.5 * (normal + 1.0);
    return integrator.view == VIEW_DEPTH ? vec3(distance) : color;
}

void showVolumeData(inout vec3 shown, Ray ray) {
    VolumeCover cover = volumeCoverOf(ray);
    float share = integrator.view == VIEW_ALBEDO ? cover.opacity : float(cover.row != NONE);
    if (share > 0.0) shown = mix(shown, dataView(cover.distance, cover.normal, cover.albedo), share);
}

// Adds light that reaches the camera from the end of a path's ray.
void collect(uint path, vec3 light, bool isHit) {
    if (isPrimary(path)) path = idFor(path, seenSlot(signalOf(path)));
    if (batch.depth < integrator.firstBounce) light = vec3(0.0);
    if (batch.depth == 0u) setRadiance(path, vec4(light, float(isHit)));
    else if (light != vec3(0.0)) addRadiance(path, light);
}

// A primary path may fork here: one part for the gloss, and one for the rest.
void scatterAtSurface(Path arriving, SurfaceInteraction interaction, Bsdf whole, GBufferSample here,
                      Media beyond, Material material, bool goesOn) {
    bool primary = isPrimary(arriving.id), isDelta = primary && isDeltaLobe(whole);
    vec3 reflected, transmitted;
    float throughProbability = isDelta ? splitAtFacet(whole, whole.wo.z, reflected, transmitted) : 0.0;
    bool hasTwoParts = isDelta ? throughProbability > 0.0 && throughProbability < 1.0 : hasGloss(whole);
    uint fork = (arriving.id & MAY_FORK) != 0u ? MAY_FORK : HAS_TRANSMISSION && isDelta ? MAY_FORK_INNER : 0u;
    bool forks = primary && (arriving.id & fork) != 0u && hasTwoParts;
    bool isDeep = HAS_TRANSMISSION && isDelta && hasTwoParts && !forks && signalOf(arriving.id) == INDIRECT;
    float deepWeight = isDeep ? deepForkWeight(arriving.id, pathSampler(arriving.id)) : 0.0;
    if (isDeep) markDeep(arriving.id);
    bool splits = forks || isDeep;
    // Loops test at their end: lavapipe runs the whole body once more, masked, after a test at the top has
    // failed.
    uint part = 0u;
    do {
        Path path = arriving;
        Bsdf bsdf = whole;
        bool gloss = HAS_SPECULAR && part == 1u, through = splits ? !gloss : throughProbability > 0.3;
        if (forks)
            path.id = gloss ? idFor(path.id, FIRST_SIGNAL + (fork == MAY_FORK ? GLOSS : INNER)) | PRIMARY
                            : path.id & ~fork;
        if (isDeep && gloss) path.id = idFor(path.id, DEEP);
        if (forks && !isDelta) bsdf = partOf(whole, gloss);
        Sampler source = pathSampler(path.id);
        uint lit = path.id;
        bool isFollowed = true;
        Candidates candidates = Candidates(primary ? LIGHT_CANDIDATES : 1u, 0.0);
        float followedShare = 1.0, partShare = through ? throughProbability : 1.0 - throughProbability;
        if (isPrimary(path.id)) {
            GBufferSample gbuffer = here;
            uint signal = signalOf(path.id);
            describeLobes(gbuffer, bsdf, isDelta, gloss && coatIsGloss(whole));
            if (isDelta) {
                if (splits) gbuffer.albedo *= partShare;
                passDeltaLobe(gbuffer, bsdf, interaction, through);
            } else {
                path.id = leavePrimary(gbuffer, path.id, interaction, gloss);
                if (signal == INDIRECT) lit = idFor(path.id, FIRST_SIGNAL + DIRECT);
                Memory memory = recall(path.id, gbuffer);
                if (LIGHT_CANDIDATES > 1u && HAS_EMITTERS && signal == INDIRECT)
                    candidates.usualLight = (memory.light + recall(lit, gbuffer).light) * sum(albedoOf(bsdf));
                // What curved mirrors and glass show is hard to filter.
                bool getsAll = LOW_QUALITY && !THINS_HARD && (gbuffer.flags & OFF_PLANE) != 0u;
                float share = getsAll ? 1.0 : sampledShare(signal, memory);
                path.level = memory.level;
                isFollowed = hasTurn(source, share);
                // A signal that also holds direct light has a sample in any case.
                if (LOW_QUALITY && signal == INDIRECT) followedShare = share;
                else if (!isFollowed) setRadiance(path.id, vec4(UNSAMPLED));
                if (!isFollowed && signal != INDIRECT)
                    bsdf.diffuseProbability = bsdf.specularProbability = bsdf.coatProbability = 0.0;
            }
            storeGBuffer(path.id, signal, gbuffer);
        }
        if (WRITES_GBUFFER && (!goesOn || !scattersAnything(bsdf))) continue;
        bool merges = mayMerge(path) && (material.flags & MATERIAL_RECEIVES) != 0u && isRoughAnywhere(bsdf);
        float mergedArea =
            merges ? mergeAtSurface(path, lit, interaction, bsdf, source, isFollowed || LOW_QUALITY) : 0.0;
        if (!isDelta) nextEventEstimation(path, lit, interaction, material, bsdf, beyond, source, candidates);
        if (WRITES_GBUFFER && !isFollowed) continue;
        if (primary) source = byTurn(source);
        // A delta lobe sends a primary path one fixed way. Without a fork, that way carries the other's light
        // too.
        vec2 u = isDelta ? vec2(through ? 0.0 : BELOW_ONE) : stratified(source, FOR_BOUNCE, batch.depth);
        BsdfSample bounce = sampleBsdf(bsdf, u, stratified(source, FOR_ROULETTE, batch.depth).y);
        bounce.weight *= isDelta && splits ? partShare : 1.0 / followedShare;
        if (isDeep && gloss) bounce.weight *= deepWeight;
        leaveSurface(path, interaction, bsdf, bounce, beyond, material, mergedArea, source);
    } while (WRITES_GBUFFER && HAS_SPECULAR && (forks || deepWeight > 0.0) && ++part < 2u);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    uint count = queueLength(batch.queue);
    bool shadesVeil = HAS_VEILS && batch.depth == 0u && index >= count;
    uint ray = shadesVeil ? index - count : index;
    if (ray >= count) return;
    isGuided = !WRITES_GBUFFER && isWorthGuiding(integrator.guideSlots);
    Path path = loadPath(ray);
    Hit hit = loadHit(index);
    bool isHit = !isMiss(hit);
    if (COUNTS_STEPS) {
        collect(path.id, vec3(hit.barycentrics.y), isHit);
        return;
    }
    if (shadesVeil && !startVeilSignal(path, loadVeil(ray), hit)) return;
    if (WRITES_GBUFFER && batch.depth == 0u && !shadesVeil) startSignals(path);
    vec3 departed = path.throughput;
    if (isHeldOut(hit)) {
        hit = MISS;
        isHit = false;
        path.throughput = vec3(0.0);
    }
    if (isSurveyed(path.id)) tallyThroughput(path.throughput);
    if (trainsGuides()) noteArrival(path.id & ~SEEKS_SKY);
    if ((path.id & SEEKS_SKY) != 0u && isHit) return;
    bool measures = WRITES_GBUFFER && HAS_SPECULAR && (path.id & MEASURING) != 0u;
    path.id &= ~(SEEKS_SKY | MEASURING);
    Sampler source = pathSampler(path.id);

    Instance instance;
    SurfaceInteraction interaction;
    Ray travelled = arrive(path, hit, instance, interaction);
    float way = isHit ? interaction.distance - (batch.depth == 0u ? 0.0 : path.ray.start) : FAR_AWAY;
    if (measures) deepenReflection(path.id, way);

    bool goesOn = batch.depth < integrator.bounces, primary = isPrimary(path.id);
    Passage passage =
        HAS_FOG && !showsData() ? crossHaze(path, departed, hit, travelled, source, goesOn) : CLEAR_PASSAGE;
    float foundShare = passage.foundShare;
    if (HAS_VEILS && batch.depth == 0u && primary) path.throughput *= loadVeil(ray).transmittance;

    Material material;
    Surface surface;
    vec3 light = vec3(0.0);
    if (isHit && (WRITES_GBUFFER || foundShare > 0.0)) {
        material = loadMaterial(instance.material);
        if (WRITES_GBUFFER && goesOn && !primary && endsInCache(path, interaction, instance, material))
            return;
        uint samples = WRITES_GBUFFER ? integrator.temporal.samplesInPixel : source.index + 1u;
        surface = surfaceAt(instance, material, interaction, footprintOf(path, interaction, source, samples));
        if (!showsData()) meetSubsurface(surface, path, material);
        light = showsData() ? dataView(interaction.distance, surface.normal, surface.color)
                            : surfaceEmission(path, instance, material.flags, interaction, surface);
    } else if (!showsData() && foundShare > 0.0) {
        light = skyEmission(path);
    }
    if (HAS_VOLUMES && showsData()) showVolumeData(light, travelled);
    collect(path.id, light * (foundShare * path.throughput) + passage.glow, isHit || passage.isStopped);
    if (!goesOn && !primary) return;

    GBufferSample gbuffer = EMPTY_GBUFFER;
    if (primary) {
        vec3 shift = isHit ? shiftToPrevious(instance, interaction, hit) : vec3(0.0);
        gbuffer = gbufferBeyond(path, way, isHit ? interaction.normal : -path.ray.direction, shift);
    }
    if (isHit && (material.flags & MATERIAL_UNLIT) == 0u) {
        // A primary path must have no noise, so it stays white.
        if (!primary)
            disperse(path.wavelength, path.throughput, material,
                     stratified(source, FOR_WAVELENGTH, batch.depth + 1u).x);
        bool fromDenser;
        Media beyond = meetBoundary(surface, fromDenser, path.media, instance, material,
                                    meetsFront(path, interaction), hit.endsMedium, path.wavelength);
        Bsdf bsdf = bsdfAt(surface, interaction, -path.ray.direction, (material.flags & MATERIAL_THIN) != 0u,
                           fromDenser);
        if (!WRITES_GBUFFER && bsdf.diffuseProbability > 0.0)
            bsdf.guide = guideAt(interaction.position, bsdf.axes[2]);
        scatterAtSurface(path, interaction, bsdf, gbuffer, beyond, material, goesOn);
    } else if (primary) {
        endPrimary(gbuffer, path.id);
    }
}
