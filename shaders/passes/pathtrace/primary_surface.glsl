// Fills a path's G-buffer. A camera ray is followed, with no chance involved, through mirrors and smooth
// glass to the surface that they show (primary surface replacement). On the way it forks once each for gloss,
// for a reflection inside glass and for fog.
#include "passes/pathtrace/gbuffer.glsl"
#include "passes/pathtrace/lobes.glsl"
#include "passes/pathtrace/object_motion.glsl"
#include "passes/pathtrace/veil.glsl"

const float DARKEST_ALBEDO = 0.02;

uint spreadBits(uint x) { return x & 1u | (x & 2u) << 1 | (x & 4u) << 2; }

// The pixels of a tile share one sequence in Z order, so their errors cancel in a blur (Ahmed and Wonka
// 2020).
Sampler tileSampler(uint path) {
    uint ray = path & RAY_BITS;
    uvec2 pixel = uvec2(pixelOf(ray)), tile = pixel >> 3;
    uint taken = integrator.temporal.samplesBefore + batch.firstSample + ray % batch.samples;
    return Sampler(hash((tile.y << 16 | tile.x) + hash(integrator.temporal.sequence + signalOf(path))),
                   taken << 6 | spreadBits(pixel.y) << 1 | spreadBits(pixel.x));
}

bool isPrimary(uint path) { return WRITES_GBUFFER && (path & PRIMARY) != 0u; }

void startSignals(inout Path path) {
    if (HAS_SPECULAR) setRadiance(idFor(path.id, SEEN_IN_GLOSS), vec4(0.0));
    if (HAS_TRANSMISSION) setRadiance(idFor(path.id, SEEN_IN_INNER), vec4(0.0));
    if (HAS_TRANSMISSION) setRadiance(idFor(path.id, DEEP), vec4(0.0));
    for (uint signal = 0u; signal <= FOG; signal++)
        setRadiance(idFor(path.id, FIRST_SIGNAL + signal), vec4(vec3(0.0), SAMPLED));
    if (HAS_SPECULAR) clearGBuffer(path.id, GLOSS);
    if (HAS_TRANSMISSION) clearGBuffer(path.id, INNER);
    path.id = idFor(path.id, FIRST_SIGNAL + INDIRECT) | PRIMARY | MAY_FORK | MAY_FORK_INNER;
}

// Makes a camera ray the path that shades its veil. Returns whether it has one.
bool startVeilSignal(inout Path path, Veil veil, Hit chosen) {
    float coverage = 1.0 - veil.transmittance;
    GBufferSample gbuffer = EMPTY_GBUFFER;
    if (coverage > 0.0) {
        Instance instance = loadInstance(chosen.instanceId);
        gbuffer.albedo = veil.albedo + DARKEST_ALBEDO * coverage;
        gbuffer.normal = -path.ray.direction;
        gbuffer.flags = OFF_PLANE;
        gbuffer.distance = gbuffer.anchor = veil.distance / coverage;
        gbuffer.shift = shiftToPrevious(instance, interactionAt(path.ray, chosen, instance), chosen);
    }
    storeGBuffer(path.id, VEIL, gbuffer);
    path.id = idFor(path.id, FIRST_SIGNAL + VEIL);
    path.throughput = vec3(coverage);
    if (coverage == 0.0) setRadiance(path.id, vec4(vec3(0.0), SAMPLED));
    return coverage > 0.0;
}

// Past the forks for gloss and for the inner reflection, every other ray forks at one more smooth surface,
// which is chosen by chance. Returns the weight of that fork here, or 0.
float deepForkWeight(uint path, Sampler source) {
    uint ray = path & RAY_BITS;
    if (((ray ^ ray / BAND_ROWS ^ integrator.temporal.number) & 1u) != 0u) return 0.0;
    float halvings = floor(-log2(1.0 - stratified(source, FOR_PIXEL, 0u).x));
    return halvings + 2.0 == float(batch.depth) ? exp2(halvings + 2.0) : 0.0;
}

vec3 mirrored(GBufferSample gbuffer, vec3 v) {
    return gbuffer.mirror == NO_DIRECTION ? v : reflect(v, unpackDirection(gbuffer.mirror));
}

GBufferSample gbufferBeyond(Path path, float travelled, vec3 normal, vec3 shift) {
    GBufferSample gbuffer = batch.depth == 0u ? EMPTY_GBUFFER : loadGBuffer(path.id, signalOf(path.id));
    gbuffer.distance = min(gbuffer.distance + travelled, FAR_AWAY);
    gbuffer.normal = mirrored(gbuffer, normal);
    gbuffer.albedo = path.throughput;
    if (!gbuffer.isBent) {
        gbuffer.anchor = gbuffer.distance;
        gbuffer.shift = mirrored(gbuffer, shift);
    }
    return gbuffer;
}

// A sharp reflection moves as what it shows does, and a wide one stays on its surface.
void deepenReflection(uint path, float travelled) {
    GBufferSample gbuffer = loadGBuffer(path, GLOSS);
    float sharpness = 1.0 - saturate(gbuffer.spread / WIDEST_GLOSS);
    gbuffer.anchor = 1.0 / mix(1.0 / gbuffer.anchor, 1.0 / (gbuffer.anchor + travelled), sharpness);
    storeGBuffer(path, GLOSS, gbuffer);
}

// Neither curved nor rippled.
bool isFlat(SurfaceInteraction interaction, vec3 normal) {
    return interaction.kind == PRIMITIVE_TRIANGLES && abs(dot(normal, interaction.normal)) > 0.999999;
}

void passDeltaLobe(inout GBufferSample gbuffer, Bsdf bsdf, SurfaceInteraction interaction, bool through) {
    if (through && bsdf.isThin) return;
    gbuffer.isBent = gbuffer.isBent || !isFlat(interaction, bsdf.axes[2]);
    if (through || gbuffer.isBent || gbuffer.mirror != NO_DIRECTION) gbuffer.flags |= OFF_PLANE;
    else gbuffer.mirror = packDirection(interaction.normal);
}

// Notes the lobes that a primary path scatters from.
void describeLobes(inout GBufferSample gbuffer, Bsdf bsdf, bool isDelta, bool isCoat) {
    gbuffer.albedo = scattersAnything(bsdf) ? gbuffer.albedo * (albedoOf(bsdf) + DARKEST_ALBEDO) : vec3(0.0);
    gbuffer.normal = mirrored(gbuffer, isCoat ? bsdf.coatAxes[2] : bsdf.axes[2]);
    gbuffer.spread = isDelta || bsdf.diffuseProbability > 0.0 ? 1.0 : isCoat ? bsdf.coatAlpha : bsdf.alpha.y;
}

// At its first rough surface a path stops being primary. Returns the id that it goes on under.
uint leavePrimary(inout GBufferSample gbuffer, uint path, SurfaceInteraction interaction, bool isGlossLobe) {
    if (gbuffer.spread < 0.5) gbuffer.flags |= SHINY;
    bool measures = isGlossLobe && !gbuffer.isBent && isFlat(interaction, interaction.shadingNormal);
    gbuffer.isBent = !measures;
    return idFor(path, FIRST_SIGNAL + signalOf(path)) | (measures ? MEASURING : 0u);
}

// The sky and unlit surfaces have a motion vector, but no light to filter.
void endPrimary(GBufferSample gbuffer, uint path) {
    if (!HAS_FOG || batch.depth == 0u) gbuffer.albedo = vec3(0.0); // only fog could still add to the signal
    gbuffer.flags |= OFF_PLANE;
    storeGBuffer(path, signalOf(path), gbuffer);
}
