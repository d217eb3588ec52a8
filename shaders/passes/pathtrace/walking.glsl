// Random walks, for the traversal kernel. Light scatters hundreds of times in wax or in a cloud, and a bounce
// of the wavefront for each would be slow, and would cut paths short.
#include "lib/fog.glsl"
#include "lib/materials/surface.glsl"
#include "lib/volumes/tracking.glsl"
#include "lib/volumes/walks.glsl"
#include "passes/pathtrace/path.glsl"

const bool HAS_WALKS = (HAS_VOLUMES || HAS_SUBSURFACE) && !TRACES_SHADOWS;
const uint LONGEST_WALK = 256u;
const float WEAK_WALK = 0.25; // below this strength a subsurface walk plays roulette

struct Walk {
    float mark; // 0 for any other ray
    bool needsFlight;
    RandomStream stream;
    uint steps;
    vec3 kept; // of the path's throughput
    float pdf;
    uint volume;
    // Under a surface. One channel's extinction leads, and MIS weighs the three.
    vec3 albedo;
    float extinction, travelled, roulette;
    uint scatterings;
    int depth; // in other solids that it has entered
};

Walk walk;

// The albedo of one scattering that gives a thick slab this colour (Kulla and Conty 2017, after van de
// Hulst).
vec3 singleScatteringAlbedo(vec3 color) {
    vec3 root = 4.09712 + 4.20863 * color - sqrt(9.59217 + (41.6808 + 17.7126 * color) * color);
    return clamp(1.0 - root * root, 1e-6, 1.0);
}

vec3 walkExtinction() { return loadMaterial(walkDetail(walk.mark) / 4u).subsurfaceExtinction; }

void startWalk(inout Ray ray, uint index) {
    walk.needsFlight = isVolumeWalk(ray.start) || isSubsurfaceWalk(ray.start);
    walk.mark = walk.needsFlight ? ray.start : 0.0;
    if (!walk.needsFlight) return;
    ray.start = 0.0;
    walk.stream = streamFor(ray, integrator.seed);
    walk.steps = 0u;
    walk.kept = vec3(1.0);
    walk.pdf = 0.0;
    if (!isSubsurfaceWalk(walk.mark)) return;
    walk.albedo = singleScatteringAlbedo(colorFromPdf(loadPath(index).pdf));
    walk.extinction = walkExtinction()[walkDetail(walk.mark) % 4u];
    walk.roulette = WEAK_WALK * nextFloat(walk.stream);
    walk.travelled = 0.0;
    walk.scatterings = 0u;
    walk.depth = 0;
}

// How far the ray gets unless a surface stops it.
float walkReach(Ray ray) {
    walk.needsFlight = false;
    float u = nextFloat(walk.stream);
    if (!isVolumeWalk(walk.mark))
        return walk.steps > LONGEST_WALK ? INFINITE : ray.start + opticalDepthFor(u) / walk.extinction;
    ray.end = INFINITE;
    Flight flight = flightThroughVolumes(ray, u, walk.stream);
    walk.volume = flight.volume;
    return flight.distance;
}

vec2 nextPair(inout RandomStream stream) {
    float first = nextFloat(stream);
    return vec2(first, nextFloat(stream));
}

// Only some collisions become vertices, which sample the lights for the others too.
bool stepInVolume(inout Ray ray, inout Hit hit) {
    if (!isMiss(hit) || ray.end == INFINITE) return false;
    bool maySkip = walk.steps < LONGEST_WALK && largest(walk.kept) > WEAK_WALK;
    float gain = maySkip ? float(walkDetail(walk.mark)) : 1.0;
    if (nextFloat(walk.stream) * gain < 1.0) {
        hit = collisionHit(ray.end, walk.volume, gain);
        return false;
    }
    Volume volume = volumeNumbered(walk.volume);
    vec3 position = ray.origin + ray.end * ray.direction;
    vec3 direction = sampleHenyeyGreenstein(ray.direction, volume.anisotropy, nextPair(walk.stream));
    walk.kept *= albedoAt(volume, placeIn(volume, position));
    walk.pdf = henyeyGreenstein(dot(ray.direction, direction), volume.anisotropy);
    walk.steps++;
    ray = Ray(position, 0.0, normalize(direction), INFINITE);
    return true;
}

// Other things within the solid reflect the walk, unless they glow.
bool stepAtSurface(inout Ray ray, Hit hit) {
    Instance instance = loadInstance(hit.instanceId);
    Material material = loadMaterial(instance.material);
    SurfaceInteraction interaction = interactionAt(ray, hit, instance);
    bool isFront = dot(interaction.normal, ray.direction) < 0.0;
    walk.travelled += interaction.distance - ray.start;
    if (walk.steps > LONGEST_WALK) return false;
    if ((material.flags & MATERIAL_SUBSURFACE) != 0u) {
        walk.depth += isFront ? 1 : -1;
        if (walk.depth < 0) return false;
        ray.start = beyondPane(interaction, ray.direction);
        return true;
    }
    if (largest(plainEmission(instance, material)) > 0.0) return false;
    vec3 normal = isFront ? interaction.normal : -interaction.normal;
    walk.kept *= plainSurface(instance, material, vec3(1.0), normal).color;
    ray = Ray(spawnPoint(interaction, normal), 0.0,
              basisAround(normal) * toCosineHemisphere(nextPair(walk.stream)), INFINITE);
    return true;
}

// Sends a walk that is too long out where it came in, with about what the rest of its way would have left.
void giveUp(inout Ray ray, uint index) {
    vec3 absorbed = -float(LONGEST_WALK) * log(walk.albedo);
    walk.kept /= 1.0 + sqrt(PI * max(absorbed, 0.0)) + 1.5 * absorbed;
    Ray entry = loadPath(index).ray;
    ray = Ray(entry.origin, 0.0, -entry.direction, INFINITE);
}

// The path's weight in each channel, over the mean of its chances had each channel led.
vec3 subsurfaceWeight() {
    vec3 ratio = walkExtinction() / walk.extinction;
    vec3 logChances =
        float(walk.scatterings) * log(ratio) - (ratio - 1.0) * (walk.extinction * walk.travelled);
    vec3 chances = exp(logChances - largest(logChances));
    vec3 strength = pow(walk.albedo, vec3(walk.scatterings));
    return strength / min(largest(strength) / WEAK_WALK, 1.0) * chances * (3.0 / sum(chances));
}

bool stepUnderSurface(inout Ray ray, Hit hit, uint index) {
    bool goesOn;
    if (isMiss(hit)) {
        walk.travelled += ray.end - ray.start;
        walk.scatterings++;
        goesOn =
            walk.steps <= LONGEST_WALK && pow(largest(walk.albedo), float(walk.scatterings)) > walk.roulette;
        ray = Ray(ray.origin + ray.end * ray.direction, 0.0, toCap(nextPair(walk.stream), 2.0), INFINITE);
    } else {
        goesOn = stepAtSurface(ray, hit);
    }
    if (!goesOn) walk.kept = isMiss(hit) ? vec3(0.0) : walk.kept * subsurfaceWeight();
    else if (++walk.steps > LONGEST_WALK) giveUp(ray, index);
    return goesOn;
}

// After a walk's ray has been traced. Returns whether there is another; if not, the queue has the last one.
bool walksOn(inout Ray ray, inout Hit hit, uint index) {
    bool isInVolume = isVolumeWalk(walk.mark);
    if (!isInVolume && !isSubsurfaceWalk(walk.mark)) return false;
    walk.needsFlight =
        isInVolume ? stepInVolume(ray, hit) : HAS_SUBSURFACE && stepUnderSurface(ray, hit, index);
    if (!walk.needsFlight && (walk.steps > 0u || !isInVolume))
        redirectPath(index, Ray(ray.origin, walk.mark, ray.direction, INFINITE), walk.kept, walk.pdf);
    return walk.needsFlight;
}
