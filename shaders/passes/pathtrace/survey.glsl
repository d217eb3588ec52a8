// Tallies, from a sample of the paths, by which the host chooses how long paths are and where photons go.
// They follow the queues' counters. Whole numbers add up the same in any order. engine/renderer/survey.py
// reads them.
#include "passes/pathtrace/queues.glsl"

bool isSurveyed(uint path) {
    return integrator.surveyedBelow != 0u &&
           hash((path & RAY_BITS) + batch.firstPixel * batch.samples) >> 16 < integrator.surveyedBelow;
}

void tallyThroughput(vec3 throughput) {
    atomicAdd(counters[SURVEY_THROUGHPUT + batch.depth],
              uint(min(largest(throughput), 64.0) * float(SURVEY_ONE) + 0.5));
}

// A histogram with a bin for each two stops, as light has no scale that is known beforehand.
void tallyLight(uint row, vec3 light) {
    float value = sum(light);
    if (!(value > 0.0)) return;
    float bin = clamp(floor(0.5 * log2(value)) + float(SURVEY_BINS / 2u), 0.0, float(SURVEY_BINS - 1u));
    atomicAdd(counters[SURVEY_LIGHT + row * SURVEY_BINS + uint(bin)], 1u);
}

void tallyMerge(vec3 position) {
    float stops = clamp(log2(distance(position, eye())) + float(SURVEY_BINS), 0.0, float(2u * SURVEY_BINS));
    atomicAdd(counters[SURVEY_MERGES], 1u);
    atomicAdd(counters[SURVEY_DISTANCES], uint(stops * float(SURVEY_ONE)));
}

// For a path whose first ray met a surface.
void tallyPath(vec3 light) {
    atomicAdd(counters[SURVEY_PATHS], 1u);
    tallyLight(SURVEY_ALL_LIGHT, light);
}
