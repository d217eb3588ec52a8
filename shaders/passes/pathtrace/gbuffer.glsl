// The G-buffer of each path while it is traced. After the queues come planes of one entry a camera ray:
// the light that is seen directly and in reflections, a trainer of the radiance cache, the signals, and two
// planes for each G-buffer sample.
#include "passes/pathtrace/signals.glsl"
#include "passes/pathtrace/path.glsl"

// engine/renderer/passes/signals.py counts them in the same way.
const uint SEEN = 0u, TRAINED = 1u, TRAINING = 2u, SEEN_IN_GLOSS = 3u, SEEN_IN_INNER = 4u, DEEP = 5u;
const uint FIRST_SIGNAL = HAS_TRANSMISSION ? DEEP + 1u : HAS_SPECULAR ? SEEN_IN_GLOSS + 1u : TRAINING + 1u;
const uint FIRST_GBUFFER = FIRST_SIGNAL + SIGNALS;

// Beside a signal's light.
const float UNSAMPLED = 0.0, SAMPLED = 1.0;
const float TRAINS = 2.0; // its path went on in TRAINED

// On a path's id, above its slot.
const uint MAY_FORK = 1u << 29; // the gloss signal is still free
const uint MAY_FORK_INNER = 1u << 26;
const uint MEASURING = 1u << 28; // its next hit tells how deep a blurred reflection lies

uint idFor(uint path, uint slot) { return path & RAY_BITS | slot << SLOT_SHIFT; }
uint seenSlot(uint signal) {
    return isInner(signal) ? SEEN_IN_INNER : isGloss(signal) ? SEEN_IN_GLOSS : SEEN;
}
uint signalOf(uint path) { return slotOf(path) - FIRST_SIGNAL; }

// Reflections past the second join the INNER signal.
void markDeep(uint path) { queues[radianceEntry(idFor(path, DEEP))].w = floatBitsToUint(1.0); }
bool hasDeep(uint path, uint signal) { return isInner(signal) && radianceOf(idFor(path, DEEP)).a > 0.0; }

struct Training {
    uint key;
    vec3 throughput; // with which its light also goes to its own signal
    float level;
};

void storeTraining(uint path, Training training) {
    setRadiance(idFor(path, TRAINED), vec4(0.0));
    queues[radianceEntry(idFor(path, TRAINING))] =
        uvec4(packColor(training.throughput), floatBitsToUint(training.level), training.key);
}

Training loadTraining(uint path) {
    uvec4 words = queued(radianceEntry(idFor(path, TRAINING)));
    return Training(words.w, unpackColor(words.xy), uintBitsToFloat(words.z));
}

struct GBufferSample {
    vec3 albedo;  // the signal is divided by it (demodulation), so that textures stay sharp
    float spread; // the width of the lobe
    vec3 normal;  // as it appears, through any mirror
    uint flags;
    float distance; // along the whole path; 0 when there is no such signal here
    float anchor;   // how far along the camera's ray lies the point that the light moves with
    vec3 shift;     // from there to where that point was a frame ago
    bool isBent;    // beyond a curved surface, the image stays with that surface
    uint mirror;    // the normal of the flat mirror on the way
};

const GBufferSample EMPTY_GBUFFER =
    GBufferSample(vec3(0.0), 1.0, vec3(0.0), 0u, 0.0, 0.0, vec3(0.0), false, NO_DIRECTION);

uint gbufferSlot(uint signal) { return FIRST_GBUFFER + 2u * surfaceOf(signal); }

void storeGBuffer(uint path, uint signal, GBufferSample gbuffer) {
    uint slot = gbufferSlot(signal);
    queues[radianceEntry(idFor(path, slot))] =
        uvec4(packFour(gbuffer.albedo, gbuffer.spread), packNormal(gbuffer.normal) | gbuffer.flags,
              floatBitsToUint(gbuffer.distance));
    queues[radianceEntry(idFor(path, slot + 1u))] = uvec4(packFour(gbuffer.shift, float(gbuffer.isBent)),
                                                          gbuffer.mirror, floatBitsToUint(gbuffer.anchor));
}

void clearGBuffer(uint path, uint signal) { queues[radianceEntry(idFor(path, gbufferSlot(signal)))].w = 0u; }

bool hasGBuffer(uint path, uint signal) {
    return queued(radianceEntry(idFor(path, gbufferSlot(signal)))).w != 0u;
}

GBufferSample loadGBuffer(uint path, uint signal) {
    uint slot = gbufferSlot(signal);
    uvec4 a = queued(radianceEntry(idFor(path, slot))), b = queued(radianceEntry(idFor(path, slot + 1u)));
    vec4 albedo = unpackFour(a.xy), shift = unpackFour(b.xy);
    return GBufferSample(albedo.rgb, albedo.a, unpackNormal(a.z), a.z & 3u, uintBitsToFloat(a.w),
                         uintBitsToFloat(b.w), shift.xyz, shift.w != 0.0, b.z);
}
