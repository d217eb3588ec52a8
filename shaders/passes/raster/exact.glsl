// A fragment of a surface that is found by a ray through each sample.
#include "passes/raster/coverage.glsl"
#include "passes/raster/sides.glsl"
#include "passes/raster/view.glsl"

layout(location = 0) out vec2 stored;

int covered = 0;
float depths = 0.0;

void offerSample(uint index, Ray ray, Crossing crossing, Instance instance, Material material, uint face,
                 vec3 place) {
    float t = crossing.distance;
    if (crossing.isFound && t > ray.start && t < ray.end &&
        coversSample(index, coverageAt(instance, material, DRAWN_KIND, face, place))) {
        covered |= 1 << index;
        depths += t * dot(ray.direction, camera.inverseView[2].xyz);
    }
}

void storeFragment(uint thing, uint instanceId) {
    if (covered == 0) discard;
    vec4 clip = toClip(vec3(0.0, 0.0, depths / float(bitCount(covered))));
    gl_FragDepth = saturate(clip.z / clip.w);
    gl_SampleMask[0] = covered;
    stored = packId(thing, instanceId);
}
