// What traversal must know of materials: whether a ray goes through a surface.
#include "common/random.glsl"
#include "geometry/hit.glsl"
#include "materials/textures.glsl"

const uint OPEN = 0u, BLOCKED = 1u, TINTED = 2u;

float opacity(Material material, Coordinates at) {
    if (!HAS_CUTOUTS || (material.flags & (MATERIAL_MASK | MATERIAL_BLEND)) == 0u) return 1.0;
    float alpha = material.alpha * at.color.a;
    for (uint slots = material.textureSlots & (1u << SLOT_COLOR | 1u << SLOT_ALPHA); HAS_TEXTURES && slots != 0u;) {
        alpha *= readSlot(material, takeSlot(slots), at, SHARPEST).a;
    }
    return (material.flags & MATERIAL_MASK) != 0u ? step(material.alphaCutoff, alpha) : alpha;
}

// One number for a ray and a face, as a split triangle may be met twice.
float coinFor(Ray ray, uint row, uint face) {
    uvec3 bits = floatBitsToUint(ray.origin) * 0x9e3779b9u + floatBitsToUint(ray.direction);
    return unitFloat(hash(hash(hash(hash(bits.x + row) + bits.y) + bits.z) + face));
}

// `isBack` goes by the winding as stored, which a mirrored instance has reversed if it `isMerged`.
uint passageThrough(uint row, uint face, vec3 place, bool isBack, bool isMerged, Ray ray) {
    bool seesClearGlass = HAS_CLEAR_GLASS && TRACES_SHADOWS;
    bool culls = HAS_CULLING && !TRACES_SHADOWS && batch.depth == 0u;
    if (!HAS_CUTOUTS && !seesClearGlass && !culls) return BLOCKED;
    Instance instance = loadInstance(row);
    Material material = loadMaterial(instance.material);
    bool isReversed = isMerged && (instance.meshFlags & MESH_MIRRORED) != 0u;
    if (culls && isBack != isReversed && (material.flags & MATERIAL_CULL_BACK) != 0u) return OPEN;
    if (HAS_CUTOUTS && (material.flags & (MATERIAL_MASK | MATERIAL_BLEND)) != 0u) {
        float alpha = opacity(material, coordinatesAt(instance, face, place));
        if (coinFor(ray, row, face == NONE && isBack ? 0u : face) >= alpha) return OPEN;
    }
    return seesClearGlass && (material.flags & MATERIAL_CLEAR) != 0u ? TINTED : BLOCKED;
}
