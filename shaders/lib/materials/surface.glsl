// A material's inputs at one point: its numbers, times its textures, then its own shader.
#include "primitives/primitive.glsl"
#include "lib/materials/textures.glsl"

struct Surface {
    vec3 color;
    vec3 emission;
    float metallic, roughness, ior, specular, transmission;
    vec3 specularColor;
    float anisotropy, anisotropyRotation;
    float clearcoat, clearcoatRoughness;
    vec3 sheenColor;
    float sheenRoughness;
    float iridescence, iridescenceIor, iridescenceThickness;
    float diffuseTransmission;
    vec3 diffuseTransmissionColor;
    float subsurface;
    vec3 normal, clearcoatNormal; // out of the front
};

bool hasOwnColor(Instance instance) { return instance.color.r >= 0.0; }

vec3 plainEmission(Instance instance, Material material) {
    bool recolored = hasOwnColor(instance) && (material.flags & MATERIAL_COLOR_EMITS) != 0u;
    return (recolored ? instance.color : material.emission) * material.strength;
}

Surface plainSurface(Instance instance, Material material, vec3 vertexColor, vec3 normal) {
    bool recolored = hasOwnColor(instance) && (material.flags & MATERIAL_COLOR_EMITS) == 0u;
    return Surface((recolored ? instance.color : material.color) * vertexColor,
                   plainEmission(instance, material), material.metallic, material.roughness, material.ior,
                   material.specular, material.transmission, material.specularColor, material.anisotropy,
                   material.anisotropyRotation, material.clearcoat, material.clearcoatRoughness,
                   material.sheenColor, material.sheenRoughness, material.iridescence,
                   material.iridescenceIor, material.iridescenceThickness, material.diffuseTransmission,
                   material.diffuseTransmissionColor, material.subsurface, normal, normal);
}

// Orthonormal about `normal`, and left-handed where the UVs are mirrored.
mat3 tangentFrame(mat2x3 tangents, vec3 normal) {
    vec3 tangent = unitOr(tangents[0], vec3(0.0));
    tangent -= normal * dot(normal, tangent);
    if (dot(tangent, tangent) < 1e-8) return basisAround(normal);
    tangent = normalize(tangent);
    vec3 bitangent = cross(normal, tangent);
    return mat3(tangent, dot(bitangent, tangents[1]) < 0.0 ? -bitangent : bitangent, normal);
}

// A mesh's own tangents are final. Otherwise the frame turns and mirrors with the picture.
vec3 mappedNormal(SurfaceInteraction interaction, Texture map, vec3 pixel, float strength) {
    mat2x3 tangents = map.uvSet == 0u ? interaction.tangents[0] : interaction.tangents[1];
    mat2 turn = mat2(map.toV.y, map.toV.x, map.toU.y, map.toU.x);
    if (!interaction.hasOwnTangents) tangents *= turn * sign(determinant(turn));
    vec3 bent = (pixel * 255.0 - 128.0) / 127.0 * vec3(strength, strength, 1.0);
    return unitOr(tangentFrame(tangents, interaction.shadingNormal) * bent, interaction.shadingNormal);
}

// The channels are those of glTF and its material extensions.
void applyTexture(inout Surface s, Material material, uint slot, vec4 pixel) {
    if (slot == SLOT_COLOR) s.color *= pixel.rgb;
    if (slot == SLOT_EMISSION) s.emission *= pixel.rgb;
    if (slot == SLOT_METAL_ROUGH) {
        s.roughness *= pixel.g;
        s.metallic *= pixel.b;
    }
    if (slot == SLOT_TRANSMISSION) s.transmission *= pixel.r;
    if (slot == SLOT_SPECULAR) s.specular *= pixel.a;
    if (slot == SLOT_SPECULAR_COLOR) s.specularColor *= pixel.rgb;
    if (HAS_IRIDESCENCE && slot == SLOT_IRIDESCENCE) s.iridescence *= pixel.r;
    if (HAS_IRIDESCENCE && slot == SLOT_IRIDESCENCE_THICKNESS)
        s.iridescenceThickness = mix(material.iridescenceThinnest, s.iridescenceThickness, pixel.g);
    if (HAS_TRANSLUCENCY && slot == SLOT_DIFFUSE_TRANSMISSION) s.diffuseTransmission *= pixel.a;
    if (HAS_TRANSLUCENCY && slot == SLOT_DIFFUSE_TRANSMISSION_COLOR) s.diffuseTransmissionColor *= pixel.rgb;
    if (!HAS_LAYERS) return;
    if (slot == SLOT_CLEARCOAT) s.clearcoat *= pixel.r;
    if (slot == SLOT_CLEARCOAT_ROUGHNESS) s.clearcoatRoughness *= pixel.g;
    if (slot == SLOT_SHEEN_COLOR) s.sheenColor *= pixel.rgb;
    if (slot == SLOT_SHEEN_ROUGHNESS) s.sheenRoughness *= pixel.a;
    if (slot == SLOT_ANISOTROPY) {
        s.anisotropy *= pixel.b;
        s.anisotropyRotation += atan(pixel.g - 0.5, pixel.r - 0.5);
    }
}

// What a material's own GLSL is given.
struct Point {
    vec3 position, local, normal;
    vec2 uv;
    float time;
};

Material shadedMaterial;
vec2 shadedFootprint;

vec4 image(int index, vec2 uv) {
    return readSlot(shadedMaterial, SLOT_SHADER + uint(index & 7), Coordinates(vec2[2](uv, uv), vec4(1.0)),
                    shadedFootprint);
}

#include "material_shaders.glsl"

void runShader(inout Surface s, Material material, SurfaceInteraction interaction, vec2 footprint) {
    shadedMaterial = material;
    shadedFootprint = footprint;
    Point point = Point(interaction.position + scene.origin, interaction.local, interaction.shadingNormal,
                        interaction.coordinates.uvs[0], scene.time);
    runMaterialShader(material.shader, point, s);
    s.emission = max(s.emission, 0.0);
    s.metallic = saturate(s.metallic);
    s.roughness = saturate(s.roughness);
    s.transmission = saturate(s.transmission);
    s.specular = saturate(s.specular);
    s.specularColor = max(s.specularColor, 0.0);
    s.anisotropy = saturate(s.anisotropy);
    s.clearcoat = saturate(s.clearcoat);
    s.clearcoatRoughness = saturate(s.clearcoatRoughness);
    s.sheenColor = clamp(s.sheenColor, 0.0, 1.0);
    s.sheenRoughness = saturate(s.sheenRoughness);
    s.ior = max(s.ior, 1.0);
    // These are compiled in only where the material has them itself.
    s.iridescence = material.iridescence > 0.0 ? saturate(s.iridescence) : 0.0;
    s.iridescenceIor = max(s.iridescenceIor, 1.0);
    s.iridescenceThickness = max(s.iridescenceThickness, 0.0);
    s.diffuseTransmission = material.diffuseTransmission > 0.0 ? saturate(s.diffuseTransmission) : 0.0;
    s.subsurface = material.subsurface > 0.0 ? saturate(s.subsurface) : 0.0;
    s.normal = unitOr(s.normal, interaction.shadingNormal);
    s.clearcoatNormal = unitOr(s.clearcoatNormal, interaction.shadingNormal);
}

Surface surfaceAt(Instance instance, Material material, SurfaceInteraction interaction, vec2 footprint) {
    Surface s =
        plainSurface(instance, material, interaction.coordinates.color.rgb, interaction.shadingNormal);
    if (isRound(interaction.kind)) s.emission *= interaction.coordinates.color.rgb;
    for (uint slots = material.textureSlots & (1u << SLOT_SHADER) - 1u & ~(1u << SLOT_ALPHA);
         HAS_TEXTURES && slots != 0u;) {
        uint slot = takeSlot(slots);
        Texture map = textureIn(material, slot);
        vec4 pixel = readTexture(map, interaction.coordinates, footprint);
        if (slot == SLOT_NORMAL)
            s.normal = mappedNormal(interaction, map, pixel.rgb, material.normalStrength);
        else if (HAS_LAYERS && slot == SLOT_CLEARCOAT_NORMAL)
            s.clearcoatNormal = mappedNormal(interaction, map, pixel.rgb, material.clearcoatNormalStrength);
        else applyTexture(s, material, slot, pixel);
    }
    if (HAS_MATERIAL_SHADERS && material.shader != NONE) runShader(s, material, interaction, footprint);
    if ((material.flags & MATERIAL_NORMAL_COLORS) != 0u) s.color = 0.5 * (s.normal + 1.0);
    s.color = clamp(s.color, 0.0, 1.0);
    s.diffuseTransmissionColor = clamp(s.diffuseTransmissionColor, 0.0, 1.0);
    return s;
}
