#include "raster/coverage.glsl"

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
    for (uint index = 0u; index < SAMPLES; index++) {
        vec3 weights = weightsOf(place + perPixel * sampleOffset(index));
        if (coversSample(index, instance, material, face, weights)) covered |= 1 << index;
    }
    if (covered == 0) discard;
    gl_SampleMask[0] = covered;
    stored = id;
}
