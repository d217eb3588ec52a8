// shade.comp for the denoiser. A camera ray is followed, with no chance involved, through mirrors and smooth
// glass to the surface that they show. On the way it forks once for gloss, and once for fog.
#define RUNS_ALONE
#include "denoise/guides.glsl"
#include "denoise/lobes.glsl"
#include "denoise/motion.glsl"
#include "paths/found.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float DARKEST_TINT = 0.02;
const uint LIGHT_CANDIDATES = IS_FRUGAL ? (HAS_EMITTERS && HAS_SUNS ? 2u : 1u) : HAS_EMITTERS ? 4u : HAS_SKY_MAP && HAS_SUNS ? 2u : 1u;

uint spreadBits(uint x) { return x & 1u | (x & 2u) << 1 | (x & 4u) << 2; }

// The pixels of a tile share one sequence in Z order, so their errors cancel in a blur (Ahmed and Wonka 2020).
Sampler tileSampler(uint path) {
    uint ray = path & RAY_BITS;
    uvec2 pixel = uvec2(pixelOf(ray)), tile = pixel >> 3;
    uint taken = frame.samplesBefore + batch.firstSample + ray % batch.samples;
    return Sampler(hash((tile.y << 16 | tile.x) + hash(frame.sequence + signalOf(path))), taken << 6 | spreadBits(pixel.y) << 1 | spreadBits(pixel.x));
}

void startSignals(inout Path path) {
    for (uint slot = HAS_SPECULAR ? SEEN_IN_GLOSS : FIRST_SIGNAL; slot < FIRST_SIGNAL + SIGNALS; slot++) setRadiance(idFor(path.id, slot), vec4(0.0));
    if (HAS_SPECULAR) clearGuide(path.id, GLOSS);
    path.id = idFor(path.id, FIRST_SIGNAL + INDIRECT) | GUIDING | MAY_FORK;
}

// Gives the camera's ray a second path, which is sure to scatter. Returns where, if that is traced.
float forkInFog(inout Path path, Ray travelled, float open, vec2 u) {
    vec2 span = spanInFog(travelled);
    Guide guide = NO_GUIDE;
    if (open < 1.0) {
        guide.tint = vec3(1.0 - open);
        guide.normal = -path.ray.direction;
        guide.flags = OFF_PLANE;
        guide.distance = min(span.y, FAR_AWAY);
        guide.anchor = span.x + min(0.6 * (span.y - span.x), 1.0 / frame.fogDensity);
    }
    storeGuide(path.id, HAZE, guide);
    float chance = clamp(8.0 * (1.0 - open), 0.25, 1.0) * frame.followedShare;
    path.id = idFor(path.id, FIRST_SIGNAL + HAZE);
    path.throughput *= (1.0 - open) / chance;
    return u.y < chance && open < 1.0 ? sampleFog(travelled, u.x * (1.0 - open)) : INFINITE;
}

vec3 mirrored(Guide guide, vec3 v) { return guide.mirror == NO_DIRECTION ? v : reflect(v, unpackDirection(guide.mirror)); }

Guide guideBeyond(Path path, float travelled, vec3 normal, vec3 shift) {
    Guide guide = batch.depth == 0u ? NO_GUIDE : loadGuide(path.id, signalOf(path.id));
    guide.distance = min(guide.distance + travelled, FAR_AWAY);
    guide.normal = mirrored(guide, normal);
    guide.tint = path.throughput;
    if (!guide.isBent) {
        guide.anchor = guide.distance;
        guide.shift = mirrored(guide, shift);
    }
    return guide;
}

// A sharp reflection moves as what it shows does, and a wide one stays on its surface.
void deepenReflection(uint path, float travelled) {
    Guide guide = loadGuide(path, GLOSS);
    float sharpness = 1.0 - saturate(guide.spread / WIDEST_GLOSS);
    guide.anchor = 1.0 / mix(1.0 / guide.anchor, 1.0 / (guide.anchor + travelled), sharpness);
    storeGuide(path, GLOSS, guide);
}

// Neither curved nor rippled.
bool isFlat(Contact contact, vec3 normal) { return contact.face != NONE && abs(dot(normal, contact.normal)) > 0.999999; }

void passPolish(inout Guide guide, Bsdf bsdf, Contact contact, bool through) {
    if (through && bsdf.isThin) return;
    guide.isBent = guide.isBent || !isFlat(contact, bsdf.axes[2]);
    if (through || guide.isBent || guide.mirror != NO_DIRECTION) guide.flags |= OFF_PLANE;
    else guide.mirror = packDirection(contact.normal);
}

void scatterInParts(Path arriving, Contact contact, Bsdf whole, Guide here, uint materialIndex, uint flags, bool goesOn) {
    bool guides = (arriving.id & GUIDING) != 0u, polished = guides && isPolished(whole);
    vec3 reflected, transmitted;
    float throughChance = polished ? splitAtFacet(whole, whole.wo.z, reflected, transmitted) : 0.0;
    bool forks = guides && (arriving.id & MAY_FORK) != 0u && (polished ? throughChance > 0.0 && throughChance < 1.0 : hasGloss(whole));
    // Loops test at their end: lavapipe runs the whole body once more, masked, after a test at the top has failed.
    uint part = 0u;
    do {
        Path path = arriving;
        Bsdf bsdf = whole;
        Guide guide = here;
        bool gloss = HAS_SPECULAR && part == 1u;
        if (forks) path.id = gloss ? idFor(path.id, FIRST_SIGNAL + GLOSS) | GUIDING : path.id & ~MAY_FORK;
        if (forks && !polished) bsdf = partOf(whole, gloss);
        uint signal = signalOf(path.id), lit = path.id;
        Sampler source = tileSampler(path.id);
        float share = 1.0;
        if (guides) {
            bool coat = gloss && coatIsGloss(whole);
            guide.tint = scattersAnything(bsdf) ? guide.tint * (tintOf(bsdf) + DARKEST_TINT) : vec3(0.0);
            guide.normal = mirrored(guide, coat ? bsdf.coatAxes[2] : bsdf.axes[2]);
            guide.spread = polished || bsdf.diffuseChance > 0.0 ? 1.0 : coat ? bsdf.coatAlpha : bsdf.alpha.y;
        }
        if (guides && !polished) {
            if (guide.spread < 0.5) guide.flags |= SHINY;
            bool measures = gloss && !guide.isBent && isFlat(contact, contact.smoothNormal);
            guide.isBent = !measures;
            path.id = idFor(path.id, FIRST_SIGNAL + signal) | (measures ? MEASURING : 0u);
            if (signal == INDIRECT) lit = idFor(path.id, FIRST_SIGNAL + DIRECT);
            share = frame.followedShare;
        }
        bool through = forks ? !gloss : throughChance > 0.3;
        if (polished) passPolish(guide, bsdf, contact, through);
        if (guides) storeGuide(path.id, signal, guide);
        if (!goesOn || !scattersAnything(bsdf)) continue;
        if (!polished) lightSurface(path, lit, contact, bsdf, source, guides ? LIGHT_CANDIDATES : 1u);
        if (IS_FRUGAL && stratified(source, FOR_FOG, batch.depth).y >= share) continue;
        // A polished surface sends the path one fixed way. Without a fork, that way carries the other's light too.
        vec2 u = polished ? vec2(through ? 0.0 : BELOW_ONE) : stratified(source, FOR_BOUNCE, batch.depth);
        Bounce bounce = sampleBsdf(bsdf, u, stratified(source, FOR_ROULETTE, batch.depth).y);
        bounce.weight *= polished && forks ? (through ? throughChance : 1.0 - throughChance) : 1.0 / share;
        leaveSurface(path, contact, bsdf, bounce, materialIndex, flags, source);
    } while (HAS_SPECULAR && forks && ++part < 2u);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(false)) return;
    Path path = loadPath(index);
    Hit hit = loadHit(index);
    bool isHit = hit.row != NONE, scatters = batch.depth < frame.bounces;
    if (batch.depth == 0u) startSignals(path);
    if ((path.id & SEEKS_SKY) != 0u && isHit) return;
    bool guides = (path.id & GUIDING) != 0u, measures = HAS_SPECULAR && (path.id & MEASURING) != 0u;
    path.id &= ~(SEEKS_SKY | MEASURING);
    Sampler source = tileSampler(path.id);

    Instance instance;
    Contact contact;
    Ray travelled = arrive(path, hit, instance, contact);
    float way = isHit ? contact.distance - (batch.depth == 0u ? 0.0 : path.ray.start) : FAR_AWAY;
    if (measures) deepenReflection(path.id, way);

    bool goesOn = scatters;
    float foundShare = 1.0;
    if (HAS_FOG && path.medium == NONE) {
        Path inFog = path;
        vec2 u = stratified(source, FOR_FOG, batch.depth);
        float open = fogTransmittance(travelled);
        float distance = batch.depth == 0u ? forkInFog(inFog, travelled, open, u) : sampleFog(travelled, u.x);
        inFog.id &= ~(GUIDING | MAY_FORK);
        if (scatters && distance < INFINITE) scatterInFog(inFog, distance, source);
        if (batch.depth == 0u || !scatters) {
            path.throughput *= open;
        } else {
            goesOn = distance == INFINITE;
            foundShare = open;
        }
    }

    Material material;
    Surface surface;
    vec3 light;
    if (isHit) {
        material = loadMaterial(instance.material);
        surface = surfaceAt(instance, material, contact, footprintOf(path, contact, source, frame.samplesInPixel));
        light = emissionFound(path, instance, material.flags, contact, surface);
    } else {
        light = skyFound(path);
    }
    light *= batch.depth < frame.firstBounce ? vec3(0.0) : foundShare * path.throughput;
    uint collector = guides ? idFor(path.id, isGloss(signalOf(path.id)) ? SEEN_IN_GLOSS : SEEN) : path.id;
    if (batch.depth == 0u || light != vec3(0.0)) {
        setRadiance(collector, vec4(light, 0.0) + (batch.depth == 0u ? vec4(0.0, 0.0, 0.0, float(isHit)) : radianceOf(collector)));
    }

    Guide guide = NO_GUIDE;
    if (guides) guide = guideBeyond(path, way, isHit ? contact.normal : -path.ray.direction, isHit ? shiftToBefore(instance, contact, hit) : vec3(0.0));
    if (isHit && (material.flags & MATERIAL_UNLIT) == 0u) {
        if (!guides && !goesOn) return;
        Bsdf bsdf = bsdfAt(surface, contact, -path.ray.direction, (material.flags & MATERIAL_THIN) != 0u);
        scatterInParts(path, contact, bsdf, guide, instance.material, material.flags, goesOn);
    } else if (guides) {
        if (!HAS_FOG || batch.depth == 0u) guide.tint = vec3(0.0); // only fog could still add to the signal
        guide.flags |= OFF_PLANE;
        storeGuide(path.id, signalOf(path.id), guide);
    }
}
