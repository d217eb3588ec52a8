// Turns each slot's sums into the densities that paths are guided by. A second dispatch judges whether
// guiding is worth going on with.
#include "lib/math.glsl"
#include "passes/guiding/tables.glsl"

layout(local_size_x = GROUP_SIZE) in;

// The rest of the samples go by the cosine alone. With more trust, directions that were missed make
// fireflies.
const float MOST_TRUST = 0.7;
const float HALF_TRUSTED_SAMPLES = 150.0; // that found light
// Each change of a density costs stratification, so nearly even light is left to the cosine.
const float EVEN = 1.3, UNEVEN = 1.8;
const float EVEN_SHARE = 0.7; // of the samples; with more, guiding stops

void storeCdf(uint slot, uint row, float weights[GUIDE_SIDE], float total) {
    uvec4 words = uvec4(0u);
    float running = 0.0;
    for (uint bin = 0u; bin < GUIDE_SIDE; bin++) {
        running += weights[bin];
        words[bin % 4u] |= uint(CDF_STEPS * running / total + 0.5) << 16u * (bin / 4u);
    }
    imageStore(guideImage, texelOfCdf(slot, row), words);
}

float learnedWeight(uint slot, uint bin) {
    uint at = sumAt(slot, bin);
    return float(guideSums[at]) / 4294967296.0 + float(guideSums[at + 1u]) + 1e-20;
}

// The mean square of a slot's density, less what chance alone would give. 1 is even light.
float concentrationOf(uint slot, float learned, float samples) {
    float squares = 0.0;
    for (uint bin = 0u; bin < GUIDE_BINS; bin++) squares += square(learnedWeight(slot, bin) / learned);
    return float(GUIDE_BINS) * (squares - 1.5 / max(samples, 1.0));
}

void storeDensity(uint slot, float learned, float trust) {
    float rows[GUIDE_SIDE], bins[GUIDE_SIDE];
    for (uint row = 0u; row < GUIDE_SIDE; row++) {
        rows[row] = 0.0;
        for (uint column = 0u; column < GUIDE_SIDE; column++) {
            bins[column] =
                mix(1.0 / float(GUIDE_BINS), learnedWeight(slot, row * GUIDE_SIDE + column) / learned, trust);
            rows[row] += bins[column];
        }
        storeCdf(slot, row, bins, rows[row]);
    }
    storeCdf(slot, OF_ROWS, rows, 1.0);
}

void main() {
    uint slot = gl_GlobalInvocationID.x, verdict = sumAt(update.slots, 0u);
    if (slot == update.slots && update.judges != 0u) {
        bool isEven = float(guideSums[verdict]) > EVEN_SHARE * float(guideSums[verdict + 1u]);
        imageStore(guideImage, texelOfCdf(slot, 0u), uvec4(!isEven));
        guideSums[verdict] = guideSums[verdict + 1u] = 0u;
    }
    if (slot >= update.slots || update.judges != 0u) return;
    uint count = guideSums[sumAt(slot, GUIDE_BINS)];
    float samples = float(count), learned = 0.0;
    for (uint bin = 0u; bin < GUIDE_BINS; bin++) learned += learnedWeight(slot, bin);
    float unevenness = smoothstep(EVEN, UNEVEN, concentrationOf(slot, learned, samples));
    storeDensity(slot, learned, unevenness * MOST_TRUST * samples / (samples + HALF_TRUSTED_SAMPLES));
    if (count == 0u) return;
    atomicAdd(guideSums[verdict], samples > HALF_TRUSTED_SAMPLES ? uint((1.0 - unevenness) * samples) : 0u);
    atomicAdd(guideSums[verdict + 1u], count);
}
