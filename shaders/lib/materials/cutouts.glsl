// The share of rays that a surface with holes stops.
#include "lib/materials/textures.glsl"

float opacity(Material material, Coordinates at) {
    if (!HAS_CUTOUTS || (material.flags & (MATERIAL_MASK | MATERIAL_BLEND)) == 0u) return 1.0;
    float alpha = material.alpha * at.color.a;
    for (uint slots = material.textureSlots & (1u << SLOT_COLOR | 1u << SLOT_ALPHA);
         HAS_TEXTURES && slots != 0u;) {
        alpha *= readSlot(material, takeSlot(slots), at, SHARPEST).a;
    }
    return (material.flags & MATERIAL_MASK) != 0u ? step(material.alphaCutoff, alpha) : alpha;
}
