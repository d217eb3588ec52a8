#include "passes/raster/exact.glsl"

layout(location = 0) flat in uvec2 drawn;

void main() {
    Instance instance = loadInstance(drawn.x);
    Material material = loadMaterial(instance.material);
    mat3 toShape = inverseOf(linearPart(instance));
    Round ends = loadRound(DRAWN_KIND, drawn.y);
    for (uint index = 0u; index < SAMPLES; index++) {
        Ray ray = rayThrough(gl_FragCoord.xy + sampleOffset(index));
        vec3 origin = toShape * (ray.origin - translation(instance)), direction = toShape * ray.direction;
        Crossing crossing = frontOfRound(DRAWN_KIND, ends, origin, direction);
        offerSample(index, ray, crossing, instance, material, drawn.y, origin + crossing.distance * direction);
    }
    storeFragment(roundElement(DRAWN_KIND, drawn.y), drawn.x);
}
