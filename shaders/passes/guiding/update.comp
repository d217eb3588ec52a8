// Turns each slot's sums into the densities that paths are guided by.
#include "passes/guiding/tables.glsl"

layout(local_size_x = GROUP_SIZE) in;

// The rest of the samples go by the cosine alone. With more trust, directions that were missed make
// fireflies.
const float MOST_TRUST = 0.7;
const float HALF_TRUSTED_SAMPLES = 150.0; // that found light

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

void main() {
    uint slot = gl_GlobalInvocationID.x;
    float samples = float(guideSums[sumAt(slot, GUIDE_BINS)]), learned = 0.0;
    for (uint bin = 0u; bin < GUIDE_BINS; bin++) learned += learnedWeight(slot, bin);
    float trust = MOST_TRUST * samples / (samples + HALF_TRUSTED_SAMPLES);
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
