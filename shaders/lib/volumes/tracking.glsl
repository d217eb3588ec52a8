// Unbiased estimates along a ray through the volumes: where it collides, and how much light gets through.
#include "lib/fog.glsl"
#include "lib/random.glsl"
#include "lib/volumes/grids.glsl"

// A ray that has taken so many steps sees at most this optical depth a voxel, so that it must come to an end.
const uint PATIENCE = 512u;
const float DEEPEST_VOXEL = 8.0, FEWEST_CAPPED_VOXELS = 128.0;
const float FAINT = 0.1; // below it, a shadow ray plays roulette

float densityCap(Volume volume, Chord chord) {
    return DEEPEST_VOXEL *
           largest(abs(chord.direction) * max(vec3(volume.densitySize), FEWEST_CAPPED_VOXELS));
}

RandomStream streamFor(Ray ray, uint seed) {
    uvec3 bits = floatBitsToUint(ray.origin) * 0x9e3779b9u + floatBitsToUint(ray.direction);
    return hash(hash(hash(bits.x + seed) + bits.y) + bits.z);
}

float opticalDepthFor(float u) { return -log(1.0 - u); }

// Spends the optical depth that is `left` on a majorant, up to `end`. Returns whether it ran out before.
bool advance(inout float distance, inout float left, float majorant, float end) {
    float depth = majorant * (end - distance);
    bool runsOut = left < depth;
    distance = runsOut ? distance + left / majorant : end;
    left -= depth;
    return runsOut;
}

float densityByChance(Volume volume, Chord chord, float distance, inout RandomStream stream) {
    vec3 place = chord.origin + distance * chord.direction;
    return volume.density * stochasticTrilinear(densityGrid(volume), place, nextBits(stream));
}

// Delta tracking (Woodcock et al. 1965), with a majorant for each brick. INFINITE if the ray gets through.
float freeFlight(Volume volume, Chord chord, float u, inout RandomStream stream) {
    float distance = 0.0, left = opticalDepthFor(u), found = INFINITE, cap = densityCap(volume, chord);
    Brick brick = Brick(0.0, 0.0, 0.0);
    for (uint steps = 0u; distance < chord.span && found == INFINITE; steps++) {
        if (distance >= brick.end) brick = brickAt(volume, chord, distance);
        float most = steps < PATIENCE ? brick.most : min(brick.most, cap);
        if (!advance(distance, left, most, brick.end)) continue;
        float here = densityByChance(volume, chord, distance, stream);
        if (nextFloat(stream) * most < here) found = chord.entry + distance;
        left = opticalDepthFor(nextFloat(stream));
    }
    return found;
}

struct Flight {
    float distance; // INFINITE if it ends in no volume
    uint volume;
};

// Where volumes overlap, the first collision with any of them is a collision with their sum.
Flight flightThroughVolumes(Ray ray, float u, inout RandomStream stream) {
    Flight flight = Flight(INFINITE, 0u);
    for (uint number = 0u; number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        Chord chord = chordThrough(volume, ray);
        if (chord.span <= 0.0) continue;
        float distance = freeFlight(volume, chord, u, stream);
        if (distance < ray.end) flight = Flight(ray.end = distance, number);
        u = nextFloat(stream);
    }
    return flight;
}

Collision collisionAfter(Flight flight, Ray ray, float gain) {
    Volume volume = volumeNumbered(flight.volume);
    vec3 place = placeIn(volume, ray.origin + flight.distance * ray.direction);
    return Collision(flight.distance, albedoAt(volume, place), emissionAt(volume, place), volume.anisotropy,
                     gain, true);
}

// Residual ratio tracking (Novak et al. 2014): a brick's least density is taken exactly, and only the rest by
// chance.
float volumeTransmittance(Ray ray, uint seed) {
    if (!HAS_VOLUMES) return 1.0;
    RandomStream stream = streamFor(ray, ~seed);
    float kept = 1.0, cutoff = FAINT * nextFloat(stream), left = opticalDepthFor(nextFloat(stream));
    for (uint number = 0u; number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        Chord chord = chordThrough(volume, ray);
        Brick brick = Brick(0.0, 0.0, 0.0);
        float distance = 0.0, cap = densityCap(volume, chord);
        for (uint steps = 0u; distance < chord.span && kept > cutoff; steps++) {
            if (distance >= brick.end) {
                brick = brickAt(volume, chord, distance);
                kept *= exp(-brick.least * (brick.end - distance));
            }
            float most = min(brick.most - brick.least, steps < PATIENCE ? INFINITE : cap);
            if (!advance(distance, left, most, brick.end)) continue;
            float here = densityByChance(volume, chord, distance, stream);
            kept *= saturate(1.0 - (here - brick.least) / most);
            left = opticalDepthFor(nextFloat(stream));
        }
    }
    return kept > cutoff ? max(kept, FAINT) : 0.0;
}
