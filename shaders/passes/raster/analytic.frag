#include "passes/raster/coverage.glsl"
#include "passes/raster/sides.glsl"
#include "passes/raster/view.glsl"

layout(location = 0) flat in uint instanceId;
layout(location = 0) out vec2 stored;

void main() {
    Instance instance = loadInstance(instanceId);
    Material material = loadMaterial(instance.material);
    mat3 toShape = inverseOf(linearPart(instance));
    bool mayShowBack = (material.flags & MATERIAL_CULL_BACK) == 0u;
    int covered = 0;
    float depths = 0.0;
    bool isBack = false;
    // A fragment has one id, so the back shows only in pixels where none of the front does.
    for (uint step = 0u; step < 2u * SAMPLES; step++) {
        uint index = step % SAMPLES;
        if (step == SAMPLES) {
            if (covered != 0 || !mayShowBack) break;
            isBack = true;
        }
        Ray ray = rayThrough(gl_FragCoord.xy + sampleOffset(index));
        vec3 origin = toShape * (ray.origin - translation(instance)), direction = toShape * ray.direction;
        Crossing crossing = crossingOfSide(DRAWN_KIND, origin, direction, isBack);
        float t = crossing.distance;
        if (crossing.isFound && t > ray.start && t < ray.end &&
            coversSample(index, coverageAt(instance, material, DRAWN_KIND, 0u, origin + t * direction))) {
            covered |= 1 << index;
            depths += t * dot(ray.direction, camera.inverseView[2].xyz);
        }
    }
    if (covered == 0) discard;
    vec4 clip = toClip(vec3(0.0, 0.0, depths / float(bitCount(covered))));
    gl_FragDepth = saturate(clip.z / clip.w);
    gl_SampleMask[0] = covered;
    stored = packId(analyticSide(DRAWN_KIND, isBack), instanceId);
}
