// The share of rays that a surface with holes stops.
#include "lib/materials/textures.glsl"

vec4 colorAndOpacity(Material material, Coordinates at) {
    vec4 color = vec4(material.color, material.alpha) * at.color;
    for (uint slots = material.textureSlots & (1u << SLOT_COLOR | 1u << SLOT_ALPHA);
         HAS_TEXTURES && slots != 0u;) {
        uint slot = takeSlot(slots);
        vec4 pixel = readTexture(textureIn(material, slot), at, SHARPEST);
        color *= vec4(slot == SLOT_COLOR ? pixel.rgb : vec3(1.0), pixel.a);
    }
    if ((material.flags & MATERIAL_MASK) != 0u) color.a = step(material.alphaCutoff, color.a);
    return color;
}

float opacity(Material material, Coordinates at) {
    bool hasHoles = HAS_CUTOUTS && (material.flags & (MATERIAL_MASK | MATERIAL_BLEND)) != 0u;
    return hasHoles ? colorAndOpacity(material, at).a : 1.0;
}
