// The any-hit test: whether a ray goes through a surface that it has met.
#include "lib/materials/cutouts.glsl"
#include "lib/random.glsl"
#include "passes/pathtrace/veil_layers.glsl"
#include "primitives/primitive.glsl"

const uint OPEN = 0u, BLOCKED = 1u, TINTED = 2u;

// The opacity that stops this ray. It is one number for a ray and a face, as a split triangle may be met
// twice.
float alphaThreshold(Ray ray, uint instanceId, uint face) {
    if (integrator.alphaThreshold >= 0.0) return integrator.alphaThreshold;
    uvec3 bits = floatBitsToUint(ray.origin) * 0x9e3779b9u + floatBitsToUint(ray.direction);
    return unitFloat(hash(hash(hash(hash(bits.x + instanceId) + bits.y) + bits.z) + face));
}

uint passageThrough(Hit candidate, float distance, uint face, vec3 place, bool isBack, Ray ray) {
    bool seesClearGlass = HAS_CLEAR_GLASS && TRACES_SHADOWS;
    bool culls = HAS_CULLING && !TRACES_SHADOWS && batch.depth == 0u;
    if (!HAS_CUTOUTS && !seesClearGlass && !culls) return BLOCKED;
    Instance instance = loadInstance(candidate.instanceId);
    Material material = loadMaterial(instance.material);
    if (culls && isBack && (material.flags & MATERIAL_CULL_BACK) != 0u) return OPEN;
    if (HAS_CUTOUTS && (material.flags & (MATERIAL_MASK | MATERIAL_BLEND)) != 0u) {
        vec4 color = colorAndOpacity(material, coordinatesAt(candidate.kind, instance, face, place));
        // A ray meets a curved face twice, and each of its sides needs a number of its own.
        uint side = candidate.kind != PRIMITIVE_TRIANGLES && !isBack ? ~face : face;
        if (HAS_BLENDING && color.a > 0.0 && color.a < THICKEST_LAYER)
            return meetLayer(candidate, side, distance, color.rgb, color.a) ? BLOCKED : OPEN;
        if (alphaThreshold(ray, candidate.instanceId, side) >= color.a) return OPEN;
        if (HAS_BLENDING) nextLayer = MISS;
    }
    return seesClearGlass && (material.flags & MATERIAL_CLEAR) != 0u ? TINTED : BLOCKED;
}
