// How each signal is filtered. These numbers, and the named ones in the kernels, come from a search
// for the lowest FLIP error and flicker along the walks of benchmarks/denoising.py.
#include "passes/pathtrace/signals.glsl"

struct FilterParameters {
    float depthSlack;     // by what share of its depth a history may be off
    float normalSlack;    // and by how much of the cosine
    float keptNearby;     // the share of its frames that a history keeps when it is found a little way off
    float framesShare;    // of the most frames, while things move
    float sharpening;     // of the resampling
    float sharedVariance; // how far a pixel goes by its neighbours' variance
    float planeSlack;     // the slope off the plane at which a neighbour counts less
    float normalSharpness;
    float tolerance;       // the difference in light, in deviations, at which a neighbour counts less
    float toleranceGrowth; // from round to round
    float doubtGain;       // from relative noise to doubt
    float leniency;        // how far full doubt relaxes the geometric tests
    float side;            // the weight of a neighbour
    float sideGrowth;      // from round to round
};

float bySignal(uint signal, float indirect, float direct, float gloss) {
    return isGloss(signal) ? gloss : signal == DIRECT && !LOW_QUALITY ? direct : indirect;
}

FilterParameters parametersOf(uint signal) {
    FilterParameters parameters;
    parameters.depthSlack = bySignal(signal, 0.019, 0.0095, 0.019);
    parameters.normalSlack = bySignal(signal, 0.68, 0.74, 0.5);
    parameters.keptNearby = bySignal(signal, 0.26, 0.18, 0.3);
    parameters.framesShare = bySignal(signal, 0.39, 0.13, 0.26);
    parameters.sharpening = bySignal(signal, 0.0082, 0.091, 0.05);
    parameters.sharedVariance = bySignal(signal, 0.64, 0.5, 0.6);
    parameters.planeSlack = bySignal(signal, 0.7, 0.21, 0.5);
    parameters.normalSharpness = bySignal(signal, 11.0, 58.0, 20.0);
    parameters.tolerance = bySignal(signal, 2.8, 2.7, 2.0);
    parameters.toleranceGrowth = bySignal(signal, 1.1, 0.81, 0.9);
    parameters.doubtGain = bySignal(signal, 0.5, 0.1, 0.3);
    parameters.leniency = bySignal(signal, 0.35, 0.3, 0.2);
    parameters.side = bySignal(signal, 0.68, 0.68, 0.68);
    parameters.sideGrowth = bySignal(signal, 0.95, 0.93, 1.0);
    return parameters;
}
