#include "passes/raster/exact.glsl"

layout(location = 0) flat in uint instanceId;

void main() {
    Instance instance = loadInstance(instanceId);
    Material material = loadMaterial(instance.material);
    mat3 toShape = inverseOf(linearPart(instance));
    bool mayShowBack = (material.flags & MATERIAL_CULL_BACK) == 0u;
    bool isBack = false, isMet = false;
    // A fragment has one id, so the back shows only in pixels where none of the front does.
    for (uint step = 0u; step < 2u * SAMPLES; step++) {
        uint index = step % SAMPLES;
        if (step == SAMPLES) {
            if (covered != 0 || !mayShowBack || !isMet) break;
            isBack = true;
        }
        Ray ray = rayThrough(gl_FragCoord.xy + sampleOffset(index));
        vec3 origin = toShape * (ray.origin - translation(instance)), direction = toShape * ray.direction;
        Crossing crossing = crossingOfSide(DRAWN_KIND, instanceId, ray, origin, direction, isBack);
        isMet = isMet || crossing.isFound || crossing.isBack;
        offerSample(index, ray, crossing, instance, material, 0u, origin + crossing.distance * direction);
    }
    storeFragment(analyticSide(DRAWN_KIND, isBack), instanceId);
}
