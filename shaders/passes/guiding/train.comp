// Adds each finished path's lessons to the sums. Whole numbers add up the same in any order.
#include "passes/guiding/lessons.glsl"
#include "passes/guiding/tables.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float MOST_LIGHT = 1e7;

void addLight(uint at, float light) {
    uint fraction = uint(fract(light) * 4294967040.0), before = atomicAdd(guideSums[at], fraction);
    uint whole = uint(light) + uint(before + fraction < before);
    if (whole != 0u) atomicAdd(guideSums[at + 1u], whole);
}

void main() {
    uint path = gl_GlobalInvocationID.x;
    if (path >= batch.pixels * batch.samples || !isWorthGuiding(integrator.guideSlots)) return;
    float total = sum(radianceOf(path).rgb);
    for (uint bounce = 0u; bounce < GUIDE_LESSONS; bounce++) {
        uvec4 lesson = queued(lessonAt(path, bounce));
        float light = total - uintBitsToFloat(lesson.y);
        if (lesson.x == NONE || !(light > 0.0)) continue;
        uint slot = lesson.x / GUIDE_BINS;
        addLight(sumAt(slot, lesson.x % GUIDE_BINS), min(light, MOST_LIGHT));
        atomicAdd(guideSums[sumAt(slot, GUIDE_BINS)], 1u);
    }
}
