#include "passes/raster/coverage.glsl"

layout(location = 0) flat in vec2 id;
layout(location = 1) in vec2 place;
layout(location = 0) out vec2 stored;

void main() {
    mat2 perPixel = mat2(dFdx(place), dFdy(place));
    uvec2 found = unpackId(id);
    Instance instance = loadInstance(found.y);
    Material material = loadMaterial(instance.material);
    uint face = loadTriangle(found.x - FIRST_TRIANGLE).face;
    int covered = 0;
    uint step = raster.samplesAlpha != 0u ? 1u : SAMPLES;
    for (uint first = 0u; first < SAMPLES; first += step) {
        vec2 offset = step == 1u ? sampleOffset(first) : vec2(0.0);
        float share =
            coverageAt(instance, material, PRIMITIVE_TRIANGLES, face, weightsOf(place + perPixel * offset));
        for (uint index = 0u; index < SAMPLES; index++) {
            if (index - first < step && coversSample(index, share)) covered |= 1 << index;
        }
    }
    if (covered == 0) discard;
    gl_SampleMask[0] = covered;
    stored = id;
}
