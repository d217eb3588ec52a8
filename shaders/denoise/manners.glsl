// How each signal is filtered. These numbers, and the named ones in the kernels, come from a search
// for the lowest FLIP error and flicker along the walks of benchmarks/denoising.py.
#include "denoise/signals.glsl"

struct Manner {
    float depthSlack;      // by what share of its depth a history may be off
    float normalSlack;     // and by how much of the cosine
    float keptNearby;      // the share of its frames that a history keeps when it is found a little way off
    float framesShare;     // of the most frames, while things move
    float sharpening;      // of the resampling
    float sharedVariance;  // how far a pixel goes by its neighbours' variance
    float planeSlack;      // the slope off the plane at which a neighbour counts less
    float normalSharpness;
    float tolerance;       // the difference in light, in deviations, at which a neighbour counts less
    float toleranceGrowth; // from round to round
    float doubtGain;       // from relative noise to doubt
    float leniency;        // how far full doubt relaxes the geometric tests
    float side;            // the weight of a neighbour
    float sideGrowth;      // from round to round
};

const Manner BOUNCED_MANNER = Manner(0.019, 0.68, 0.26, 0.39, 0.0082, 0.64, 0.7, 11.0, 2.8, 1.1, 0.5, 0.35, 0.68, 0.95);
const Manner DIRECT_MANNER = Manner(0.0095, 0.74, 0.18, 0.13, 0.091, 0.5, 0.21, 58.0, 2.7, 0.81, 0.1, 0.3, 0.68, 0.93);
const Manner GLOSS_MANNER = Manner(0.019, 0.5, 0.3, 0.26, 0.05, 0.6, 0.5, 20.0, 2.0, 0.9, 0.3, 0.2, 0.68, 1.0);

Manner mannerOf(uint signal) {
    if (isGloss(signal)) return GLOSS_MANNER;
    if (signal == DIRECT && !IS_FRUGAL) return DIRECT_MANNER;
    return BOUNCED_MANNER;
}
