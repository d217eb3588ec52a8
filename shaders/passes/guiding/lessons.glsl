// What a path teaches the guides of its first bounces: all the light that it finds after each.
#include "passes/pathtrace/path.glsl"

bool trainsGuides() { return !WRITES_GBUFFER && isGuided && integrator.lessonPlane != 0u; }

// A lesson is a bin of a slot, and the light that the path had before it went that way.
uint lessonAt(uint path, uint bounce) { return entry(integrator.lessonPlane + bounce, path); }

// Until its ray arrives, it has nothing to learn.
void startLesson(uint path, uint guide, uvec2 bin) {
    uint index = (guide * GUIDE_SIDE + bin.y) * GUIDE_SIDE + bin.x;
    if (batch.depth < GUIDE_LESSONS)
        queues[lessonAt(path, batch.depth)].xy = uvec2(index, floatBitsToUint(INFINITE));
}

// At a ray's end, by when the light sample from its start has been added.
void noteArrival(uint path) {
    if (batch.depth == 0u) {
        for (uint bounce = 0u; bounce < GUIDE_LESSONS; bounce++) queues[lessonAt(path, bounce)].x = NONE;
    } else if (batch.depth <= GUIDE_LESSONS) {
        queues[lessonAt(path, batch.depth - 1u)].y = floatBitsToUint(sum(radianceOf(path).rgb));
    }
}
