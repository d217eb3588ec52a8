// See-through surfaces cover some of a pixel's samples, so that nothing needs sorting.
#include "lib/materials/cutouts.glsl"
#include "passes/raster/ids.glsl"
#include "primitives/primitive.glsl"

const float GLASS_COVERAGE = 0.5;

float coverageAt(Instance instance, Material material, uint kind, uint face, vec3 place) {
    float share = opacity(material, coordinatesAt(kind, instance, face, place));
    if (raster.seesThroughGlass != 0u && material.transmission * (1.0 - material.metallic) > 0.5)
        share *= GLASS_COVERAGE;
    return share;
}

bool coversSample(uint index, float share) {
    return share * float(SAMPLES) > float(index) + orderedDither(ivec2(gl_FragCoord.xy));
}
