// Takes each traced photon one step on: offers it to the map, and scatters it.
#define READS_QUEUES_AS_TEXELS
#include "lib/materials/bsdf.glsl"
#include "lib/volumes/tracking.glsl"
#include "passes/photons/map.glsl"
#include "passes/photons/photon.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float SMALLEST_COSINE = 0.03; // at which a photon's arrival counts in full
const float MOST_NORMAL_CORRECTION = 8.0;
const float STEP_BACK = 0.05; // of a cell: a photon is noted on its own side of the surface
const vec3 ASKEW = vec3(0.45, 0.83, 0.33);
const float ROULETTE_GAIN = 1.5;

// Light that comes straight from its source is left to NEE. commit.comp stores the photons that win their
// slots.
void deposit(Photon photon, vec3 position, vec3 normal, bool isInFog, Sampler source) {
    if (photon.bounces == 0u) return;
    float cosine = dot(normal, photon.ray.direction);
    vec3 facing = cosine < 0.0 ? normal : -normal;
    float size = cellSize(position, isInFog), dither = independent(source, FOR_DIGITS, batch.depth);
    vec3 place = inCells(position, size),
         flux = photon.throughput * (photon.power / max(abs(cosine), SMALLEST_COSINE));
    // The two sides of a thin wall have slots apart, or the lit one would crowd out the other.
    uint side = dot(facing, ASKEW) > 0.0 ? 2u : 0u;
    uint grid = isInFog ? FOG_GRID : photon.isCaustic ? CAUSTIC_GRID : BOUNCED_GRID;
    do {
        vec3 inGrid = grid == FINE_GRID ? FINE_CELLS * place : place;
        uint key = cellKey(floor(inGrid), size, grid);
        uint ticket =
            hash((photon.id << 9 | batch.depth) << 1 ^ uint(grid == FINE_GRID) ^ integrator.photons.seed);
        uint slot = firstSlot(key) + (isInFog ? ticket % SLOTS_A_CELL : side + ticket % 2u);
        atomicAdd(photonTallies[countAt(slot)], 1u);
        if (atomicMax(photonTallies[ticketAt(slot)], ticket) > ticket) continue;
        StoredPhoton stored = StoredPhoton(flux, photon.source.photons, -photon.ray.direction, facing,
                                           photon.bounces, photon.component, checksumOf(key));
        uint index = joinNextQueue(QUEUE_SHADOWS);
        queues[entry(OFFERED_PHOTONS, index)] = packPhoton(stored, dither);
        queues[entry(OFFERED_SLOTS, index)] =
            uvec4(slot, ticket, packPlace(fract(inGrid) - STEP_BACK * photon.ray.direction), 0u);
    } while (grid++ == CAUSTIC_GRID);
}

// Counts a bounce. Returns whether the photon is still of use.
bool bounce(inout Photon photon, float lobe, float distance) {
    if (photon.bounces++ == 0u) {
        photon.source.photons =
            photonDensity(photon.source, lobe, photon.component % 2u == 1u ? INFINITE : distance);
    }
    return photon.source.photons > 0.0 && photon.bounces < integrator.bounces;
}

void sendOn(Photon photon, Sampler source) {
    float probability =
        integrator.roulette != 0u ? saturate(ROULETTE_GAIN * largest(photon.throughput)) : 1.0;
    photon.throughput /= probability;
    bool isSound = largest(photon.throughput) > 0.0 &&
                   isFinite(sum(photon.throughput) + sum(photon.ray.origin) + sum(photon.ray.direction));
    if (isSound && stratified(source, FOR_ROULETTE, batch.depth).x < probability) queuePhoton(photon);
}

void scatterInHaze(Photon photon, Collision collision, Sampler source) {
    vec3 position = photon.ray.origin + collision.distance * photon.ray.direction;
    deposit(photon, position, photon.ray.direction, true, source);
    if (!bounce(photon, fogLobe(), collision.distance)) return;
    photon.throughput *= collision.albedo;
    photon.isCaustic = false;
    photon.ray = Ray(position, 0.0,
                     sampleHenyeyGreenstein(photon.ray.direction, collision.anisotropy,
                                            stratified(source, FOR_BOUNCE, batch.depth)),
                     INFINITE);
    sendOn(photon, source);
}

// The adjoint BSDF (Veach 1997): a photon must carry what a path from the camera would, going the other way.
// Our layers are not reciprocal, so a rough bounce is evaluated again from the side that the photon leaves
// by.
vec3 adjointWeight(Surface surface, SurfaceInteraction interaction, Bsdf bsdf, BsdfSample sampled,
                   vec3 toLight, bool fromDenser) {
    float geometric = abs(dot(sampled.direction, interaction.normal) / dot(toLight, interaction.normal));
    if (sampled.pdf == 0.0) {
        float shading = abs(dot(toLight, bsdf.axes[2]) / dot(sampled.direction, bsdf.axes[2]));
        return sampled.weight * min(geometric * shading, MOST_NORMAL_CORRECTION) /
               (sampled.goesThrough ? radianceScale(bsdf) : 1.0);
    }
    vec3 weight = sampled.weight;
    if (HAS_SPECULAR || HAS_LAYERS || HAS_TRANSLUCENCY || HAS_ATTRIBUTES || HAS_TEXTURES) {
        Bsdf reversed =
            bsdfAt(surface, interaction, sampled.direction, bsdf.isThin, fromDenser != sampled.goesThrough);
        weight = evaluateBsdf(reversed, toLight).value * geometric / sampled.pdf;
    }
    return weight * min(MOST_NORMAL_CORRECTION / largest(weight), 1.0);
}

void scatterAtSurface(Photon photon, Hit hit, Instance instance, SurfaceInteraction interaction,
                      Sampler source) {
    Material material = loadMaterial(instance.material);
    if ((material.flags & MATERIAL_UNLIT) != 0u) return;
    vec3 toLight = -photon.ray.direction;
    float cosine = dot(interaction.normal, toLight);
    bool receives = (material.flags & MATERIAL_RECEIVES) != 0u,
         isClear = HAS_CLEAR_GLASS && (material.flags & MATERIAL_CLEAR) != 0u;
    if (photon.bounces == 0u && !isClear && lobeOf(material, true) == 0.0) return;
    if (receives) deposit(photon, interaction.position, interaction.normal, false, source);

    Surface surface = surfaceAt(instance, material, interaction, SHARPEST);
    disperse(photon.wavelength, photon.throughput, material,
             stratified(source, FOR_WAVELENGTH, batch.depth + 1u).x);
    // One that started inside glass learns of that only now.
    if (HAS_ABSORPTION && isSolidGlass(material) && cosine < 0.0 && !isInGlass(photon.media))
        photon.throughput *= exp(-material.absorption * interaction.distance);
    bool fromDenser;
    Media beyond = meetBoundary(surface, fromDenser, photon.media, instance, material, cosine >= 0.0,
                                hit.endsMedium, photon.wavelength);
    Bsdf bsdf = bsdfAt(surface, interaction, toLight, (material.flags & MATERIAL_THIN) != 0u, fromDenser);
    BsdfSample sampled = sampleBsdf(bsdf, stratified(source, FOR_BOUNCE, batch.depth),
                                    stratified(source, FOR_ROULETTE, batch.depth).y);
    if (largest(sampled.weight) == 0.0 || entersSubsurface(sampled)) return;
    if (isClear && sampled.goesThrough) {
        // As for a shadow ray, a pane before the first bounce is none.
        if (photon.bounces > 0u && !bounce(photon, 0.0, 0.0)) return;
        photon.throughput *= sampled.weight;
        photon.ray.start = beyondPane(interaction, photon.ray.direction);
    } else {
        if (!bounce(photon, lobeOf(material, sampled.pdf == 0.0), interaction.distance)) return;
        if ((dot(sampled.direction, interaction.normal) * cosine < 0.0) != sampled.goesThrough) return;
        photon.throughput *= adjointWeight(surface, interaction, bsdf, sampled, toLight, fromDenser);
        photon.isCaustic = photon.isCaustic && !(receives && sampled.pdf > 0.0);
        if (sampled.goesThrough) photon.media = beyond;
        photon.ray = Ray(spawnPoint(interaction, sampled.direction), 0.0, sampled.direction, INFINITE);
    }
    sendOn(photon, source);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= queueLength(batch.queue)) return;
    Photon photon = loadPhoton(index);
    Hit hit = loadHit(index);
    Sampler source = photonSampler(photon.id);
    Instance instance;
    SurfaceInteraction interaction;
    Ray travelled = photon.ray;
    if (!isMiss(hit)) {
        instance = loadInstance(hit.instanceId);
        interaction = interactionAt(photon.ray, hit, instance);
        travelled.end = max(interaction.distance, travelled.start);
    }
    vec2 u = stratified(source, FOR_FOG, batch.depth);
    Collision collision = HAS_FOG && !isInGlass(photon.media) ? fogCollision(travelled, u.x) : NO_COLLISION;
    if (HAS_VOLUMES) {
        RandomStream stream = streamFor(travelled, integrator.photons.seed);
        Flight flight = flightThroughVolumes(travelled, u.y, stream);
        if (flight.distance < collision.distance) collision = collisionAfter(flight, travelled, 1.0);
    }
    float reached = min(travelled.end, collision.distance);
    if (reached < INFINITE) photon.throughput *= mediumTransmittance(photon.media, reached - travelled.start);
    if (collision.distance < INFINITE) scatterInHaze(photon, collision, source);
    else if (!isMiss(hit)) scatterAtSurface(photon, hit, instance, interaction, source);
}
