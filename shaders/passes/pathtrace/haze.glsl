// A path's way through the fog and the volumes, and its scattering in them.
#include "lib/volumes/marching.glsl"
#include "lib/volumes/tracking.glsl"
#include "passes/pathtrace/arrival.glsl"
#include "passes/pathtrace/shortcuts.glsl"
#include "passes/pathtrace/volume_outputs.glsl"

const uint EVERY_COLLISION_UNTIL = 6u; // bounces; after each so many, a vertex stands for one collision more

const uint HURRY_FROM = 8u, HURRY = 16u;
const uint CELL_POINTS = 8u;
const float NEGLIGIBLE_FOG = 0.01; // of a volume's density

// What a ray that must have no noise sees of the fog and the volumes together.
struct Haze {
    float transmittance;
    vec3 emission;
    vec3 albedo;
    float anchor;
    Collision collision; // given that there is one
};

// The volumes' part of a ray.
Collision collide(Ray ray, Hit hit, float u, inout RandomStream stream) {
    Flight flight = Flight(INFINITE, 0u);
    float gain = 1.0;
    if (!isVolumeWalk(ray.start)) {
        flight = flightThroughVolumes(ray, u, stream);
    } else if (isMiss(hit) && hit.barycentrics.y > 0.0) {
        flight = Flight(hit.barycentrics.x, hit.primitive);
        gain = hit.barycentrics.y;
    }
    return flight.distance < INFINITE ? collisionAfter(flight, ray, gain) : NO_COLLISION;
}

// Each volume in turn stops the ray or not, given that the haze as a whole does.
void addVolumes(inout Haze haze, Ray ray, Ray inFog, float jitter, inout RandomStream stream) {
    float weights = 1.0 - haze.transmittance;
    haze.anchor *= weights;
    Flight chosen = Flight(haze.collision.distance, NONE);
    for (uint number = 0u; number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        March march = marchThrough(volume, ray, jitter, stream);
        float opacity = 1.0 - march.transmittance, others = 1.0 - haze.transmittance;
        if (opacity <= 0.0) continue;
        haze.transmittance *= march.transmittance;
        haze.albedo += march.albedo;
        haze.anchor += march.distance;
        weights += opacity;
        if (largest(march.emission) > 0.0) {
            float source = march.distance / opacity;
            Ray before = Ray(inFog.origin, inFog.start, inFog.direction, min(source, inFog.end));
            haze.emission +=
                march.emission * fogTransmittance(before) * shareThroughOthers(number, ray, source, jitter);
        }
        float u = nextFloat(stream) * (1.0 - haze.transmittance);
        if (u >= opacity) continue;
        // Tracking finds the depth within a dense voxel, which a march cannot.
        float distance = freeFlight(volume, chordThrough(volume, ray), nextFloat(stream), stream);
        if (distance == INFINITE) distance = march.chosen;
        if (u >= opacity * others || distance < chosen.distance) chosen = Flight(distance, number);
    }
    if (weights <= 0.0) return;
    haze.albedo = (haze.albedo / weights + DARKEST_ALBEDO) * (1.0 - haze.transmittance);
    haze.anchor /= weights;
    if (chosen.volume != NONE) haze.collision = collisionAfter(chosen, ray, 1.0);
}

Haze hazeAlong(Ray ray, Ray inFog, vec2 u, inout RandomStream stream) {
    float open = fogTransmittance(inFog);
    vec2 span = spanInFog(inFog);
    float anchor = open < 1.0 ? span.x + min(0.6 * (span.y - span.x), 1.0 / scene.fogDensity) : 0.0;
    Haze haze = Haze(open, vec3(0.0), vec3(1.0 - open), anchor, fogCollision(inFog, u.x * (1.0 - open)));
    if (HAS_VOLUMES) addVolumes(haze, ray, inFog, u.y, stream);
    return haze;
}

// Gives the camera's ray a second path, which is sure to scatter. Returns whether it has its turn.
bool forkInHaze(inout Path path, Ray inFog, Haze haze) {
    GBufferSample gbuffer = EMPTY_GBUFFER;
    if (haze.transmittance < 1.0) {
        gbuffer.albedo = haze.albedo;
        gbuffer.normal = -path.ray.direction;
        gbuffer.flags = OFF_PLANE;
        // Fog is seen against what ends it, and a volume has a shape of its own.
        bool isAllFog =
            !HAS_VOLUMES || haze.transmittance >= 0.99 * fogTransmittance(inFog) && scene.fogDensity > 0.0;
        gbuffer.distance = isAllFog ? min(spanInFog(inFog).y, FAR_AWAY) : haze.anchor;
        gbuffer.anchor = haze.anchor;
    }
    storeGBuffer(path.id, FOG, gbuffer);
    path.id = idFor(path.id, FIRST_SIGNAL + FOG);
    path.throughput *= 1.0 - haze.transmittance;
    Memory memory = recall(path.id, gbuffer);
    path.level = memory.level;
    bool isSampled = hasTurn(tileSampler(path.id), sampledShare(FOG, memory));
    if (!isSampled) setRadiance(path.id, vec4(UNSAMPLED));
    return isSampled && haze.transmittance < 1.0;
}

// A walk cannot tell the fog or the glass that it crosses, nor count bounces.
uint collisionsAVertex(Path path, vec3 position) {
    bool isFoggy = scene.fogDensity > 0.0 && scene.fogDensity > NEGLIGIBLE_FOG * volumeDensityAt(position);
    bool needsAll = integrator.isLimited != 0u || isFoggy || isInGlass(path.media);
    // The last few bounces take what is left of the path, as noise is a smaller fault than a dark cloud.
    uint left = min(integrator.bounces - batch.depth, 31u),
         hurried = batch.depth < HURRY_FROM ? 0u : HURRY * integrator.bounces >> left;
    return needsAll ? 1u : max(1u + batch.depth / EVERY_COLLISION_UNTIL, hurried);
}

// The volumes' mean over the photons' cell. With the collision among the points, its reciprocal has no bias.
float densityInCell(vec3 collision, Sampler source) {
    float size = cellSize(collision, true), total = 0.0;
    vec3 corner = collision - size * fract(inCells(collision, size)), point = collision;
    RandomStream stream = seedFor(source, FOR_MIPMAP, batch.depth) + hash(source.index);
    for (uint taken = 0u; HAS_VOLUMES && taken < CELL_POINTS; taken++) {
        total += volumeDensityAt(point);
        point = corner + size * unitCube(nextBits(stream));
    }
    return total / float(CELL_POINTS);
}

void scatterInHaze(Path path, Collision collision, Sampler source) {
    vec3 incoming = path.ray.direction, position = path.ray.origin + collision.distance * incoming;
    path.throughput *= collision.albedo;
    path.lobe = path.etendue > 0.0 ? fogLobe() : 0.0;
    float mergedArea = 0.0;
    if (mayMerge(path)) {
        bool isFoggy = !collision.isInVolume || position.y < scene.fogTop && !isInGlass(path.media);
        float density = (isFoggy ? scene.fogDensity : 0.0) + densityInCell(position, source);
        mergedArea = mergeInFog(path, position, density, collision.anisotropy, source);
    }
    if (HAS_LIGHTS) {
        LightSample light = sampleLights(position, vec3(0.0), source, batch.depth);
        float phase = henyeyGreenstein(dot(incoming, light.direction), collision.anisotropy);
        sendShadowRay(path, position, light, BsdfEvaluation(vec3(collision.gain * phase), phase), false);
    }
    vec3 direction =
        sampleHenyeyGreenstein(incoming, collision.anisotropy, stratified(source, FOR_BOUNCE, batch.depth));
    float start =
        HAS_VOLUMES && collision.isInVolume ? walkMark(VOLUME_WALK, collisionsAVertex(path, position)) : 0.0;
    path.ray = Ray(position, start, direction, INFINITE);
    path.pdf = henyeyGreenstein(dot(incoming, direction), collision.anisotropy);
    path.normal = NO_DIRECTION;
    if (mergedArea > 0.0) path.etendue = etendueOf(mergedArea, 1.0, path.pdf);
    path.cone = widenedCone(path.cone, collision.distance, path.pdf);
    sendOn(path, source);
}

// What the haze does to the light along a ray.
struct Passage {
    float foundShare; // of the light at the ray's end
    vec3 glow;        // times the path's throughput
    bool isStopped;
};

const Passage CLEAR_PASSAGE = Passage(1.0, vec3(0.0), false);

// `departed` is the throughput at the ray's start, before anything at its end was held out. `goesOn` turns
// false if the haze takes the path.
Passage crossHaze(inout Path path, vec3 departed, Hit hit, Ray travelled, Sampler source, inout bool goesOn) {
    bool forks = WRITES_GBUFFER && batch.depth == 0u, isSeen = isPrimary(path.id);
    if (forks) source = byTurn(source);
    vec2 u = stratified(source, FOR_FOG, batch.depth);
    RandomStream stream = streamFor(travelled, integrator.seed + source.index);
    Ray inFog = travelled;
    if (isInGlass(path.media)) inFog.end = inFog.start;
    // What is seen directly is not filtered, so it must have no noise.
    Haze haze;
    if (forks || HAS_VOLUMES && isSeen) haze = hazeAlong(withinReach(travelled), inFog, u, stream);
    if (HAS_BLENDING && forks && !isSeen) { // the camera ray's own path has the haze before a veil
        path.throughput *= haze.transmittance;
        return CLEAR_PASSAGE;
    }

    Path scattered = path;
    Passage passage = CLEAR_PASSAGE;
    Collision collision = NO_COLLISION;
    float open = fogTransmittance(inFog);
    if (forks) {
        if (forkInHaze(scattered, inFog, haze)) collision = haze.collision;
        passage.isStopped = HAS_VOLUMES && haze.transmittance < 0.5 * open;
    } else if (HAS_VOLUMES && isSeen) {
        if (nextFloat(stream) >= haze.transmittance) collision = haze.collision;
    } else {
        collision = fogCollision(inFog, u.x);
        Collision other = HAS_VOLUMES ? collide(withinReach(travelled), hit, u.y, stream) : NO_COLLISION;
        if (other.distance < INFINITE) open = 0.0;
        if (other.distance < collision.distance) collision = other;
        passage.isStopped = collision.isInVolume;
    }
    if (holdsVolumesOut()) departed = vec3(0.0);
    if (HAS_VOLUMES && collision.isInVolume) {
        scattered.throughput =
            departed * mediumTransmittance(path.media, collision.distance - travelled.start);
        if (forks) scattered.throughput *= 1.0 - haze.transmittance;
    }
    if (forks || HAS_VOLUMES && isSeen) open = haze.transmittance;
    if (HAS_VOLUMES)
        passage.glow =
            isSeen ? departed * haze.emission : scattered.throughput * collision.emission * collision.gain;
    if (HAS_BLENDING && forks) {
        Veil veil = loadVeil(path.id & RAY_BITS);
        if (collision.distance > veil.chosenDistance) scattered.throughput *= veil.transmittance;
        if (haze.anchor > veil.chosenDistance) passage.glow *= veil.transmittance;
    }
    scattered.id &= ~(PRIMARY | MAY_FORK | MAY_FORK_INNER);
    if (goesOn && collision.distance < INFINITE) scatterInHaze(scattered, collision, source);
    if (forks || !goesOn) {
        path.throughput *= open;
    } else {
        goesOn = collision.distance == INFINITE;
        passage.foundShare = WRITES_GBUFFER ? open : float(goesOn);
    }
    return passage;
}
