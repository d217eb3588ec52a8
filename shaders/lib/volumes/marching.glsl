// Ray marching, a voxel a step: what a ray sees of a volume, without noise.
#include "lib/random.glsl"
#include "lib/volumes/grids.glsl"

const float HIDDEN = 0.001; // a transmittance that counts as none

// `albedo`, `emission` and `distance` are weighed by how much of each step is seen.
struct March {
    float transmittance;
    vec3 albedo, emission;
    float distance;
    float chosen;     // a distance, drawn by that weight
    float halfHidden; // where half of the light has been stopped, or INFINITE
};

// `jitter` is where in each step the volume is read.
March marchThrough(Volume volume, Ray ray, float jitter, inout RandomStream stream) {
    March march = March(1.0, vec3(0.0), vec3(0.0), 0.0, INFINITE, INFINITE);
    Chord chord = chordThrough(volume, ray);
    vec3 voxelsAMetre = abs(chord.direction) * vec3(max(volume.densitySize, FEWEST_MARCH_STEPS));
    float steps = ceil(chord.span * largest(voxelsAMetre)), stride = chord.span / steps;
    float filledUntil = -1.0;
    for (float taken = 0.0; taken < steps && march.transmittance > 0.0; taken++) {
        float along = (taken + jitter) * stride;
        if (along >= filledUntil) {
            Brick brick = brickAt(volume, chord, along);
            if (brick.most > 0.0) filledUntil = brick.end;
            else taken = max(ceil(brick.end / stride - jitter) - 1.0, taken);
        }
        if (along > filledUntil) continue;
        vec3 place = chord.origin + along * chord.direction;
        float density = densityAt(volume, place);
        if (density == 0.0) continue;
        float before = march.transmittance, after = before * exp(-density * stride);
        march.transmittance = after < HIDDEN ? 0.0 : after;
        float weight = before - march.transmittance, start = chord.entry + taken * stride;
        march.albedo += weight * albedoAt(volume, place);
        march.emission += weight * emissionAt(volume, place);
        march.distance += weight * (start + min(0.5 * stride, 1.0 / density));
        if (before > 0.5 && after <= 0.5) march.halfHidden = start + log(2.0 * before) / density;
        float u = nextFloat(stream) * (1.0 - march.transmittance);
        if (u < weight) march.chosen = start + min(-log(1.0 - u / before) / density, stride);
    }
    return march;
}

// The share of a volume's light, from `distance` along a ray, that the others let through.
float shareThroughOthers(uint own, Ray ray, float distance, float jitter) {
    float share = 1.0;
    RandomStream unused = 0u;
    ray.end = distance;
    for (uint number = 0u; scene.volumeCount > 1u && number < scene.volumeCount; number++)
        if (number != own) share *= marchThrough(volumeNumbered(number), ray, jitter, unused).transmittance;
    return share;
}
