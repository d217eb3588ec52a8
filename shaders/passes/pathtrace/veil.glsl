// The veil: all that is half transparent on a camera ray, such as smoke sprites, for the denoised picture.
// The ray goes through it and keeps the exact share of its light. A second path shades one layer, chosen by
// its weight.
#include "passes/pathtrace/queues.glsl"

struct Veil {
    vec3 albedo; // the layers' colours, by their weights
    float transmittance;
    float distance; // likewise
    float chosenDistance;
};

// Camera rays are in no queue, so the plane of theirs is free. The chosen layers' hits follow the rays' own.
uint veilHitAt(uint ray) { return batch.pixels * batch.samples + ray; }

void storeVeil(uint ray, Veil veil, Hit chosen) {
    queues[entry(EVEN_PATHS, ray)] = packed(veil.albedo, veil.transmittance);
    queues[entry(EVEN_PATHS + 1u, ray)].xy = floatBitsToUint(vec2(veil.distance, veil.chosenDistance));
    storeHit(veilHitAt(ray), chosen);
}

Veil loadVeil(uint ray) {
    vec4 first = uintBitsToFloat(queued(entry(EVEN_PATHS, ray)));
    vec2 distances = uintBitsToFloat(queued(entry(EVEN_PATHS + 1u, ray)).xy);
    return Veil(first.rgb, first.a, distances.x, distances.y);
}
