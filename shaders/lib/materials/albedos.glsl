// The share of light that each lobe scatters at its first facet, from the tables that tabulate.comp makes.
// Each slice runs over the square root of the view's cosine, and over roughness.
#include "lib/materials/albedo_layout.glsl"
#include "lib/materials/microfacets.glsl"

vec4 albedoCell(uint slice, uvec2 cell) {
    return uintBitsToFloat(fetchAlbedos((slice * ALBEDO_CELLS + cell.y) * ALBEDO_CELLS + cell.x));
}

vec4 albedoIn(uint slice, float cosine, float roughness) {
    vec2 position = clamp(vec2(sqrt(cosine), roughness), 0.0, 0.9999) * float(ALBEDO_CELLS - 1u),
         blend = fract(position);
    uvec2 low = uvec2(position);
    return mix(mix(albedoCell(slice, low), albedoCell(slice, low + uvec2(1u, 0u)), blend.x),
               mix(albedoCell(slice, low + uvec2(0u, 1u)), albedoCell(slice, low + 1u), blend.x), blend.y);
}

vec4 albedoBetween(uint firstSlice, float along, float cosine, float roughness) {
    float position = clamp(along, 0.0, 0.9999) * float(ALBEDO_SLICES - 1u);
    uint slice = firstSlice + uint(position);
    return mix(albedoIn(slice, cosine, roughness), albedoIn(slice + 1u, cosine, roughness), fract(position));
}

// Four columns run from along the tangent to across it.
float atAzimuth(vec4 columns, vec3 wo) {
    float position = 6.0 / PI * atan(abs(wo.y), abs(wo.x) + 1e-9);
    return dot(columns, max(1.0 - abs(position - vec4(0.0, 1.0, 2.0, 3.0)), 0.0));
}

// A perfect reflector's albedo, and the part of it that Schlick's grazing term weighs.
vec2 reflectionAlbedo(vec3 wo, float roughness, float anisotropy) {
    if (isSmooth(ggxAlpha(roughness, anisotropy).x)) return vec2(1.0, schlickWeight(wo.z));
    if (!HAS_LAYERS || anisotropy == 0.0) return albedoIn(0u, wo.z, roughness).xy;
    return vec2(atAzimuth(albedoBetween(STRETCHED_SLICES, anisotropy, wo.z, roughness), wo),
                atAzimuth(albedoBetween(STRETCHED_SCHLICK_SLICES, anisotropy, wo.z, roughness), wo));
}

float sheenAlbedo(float cosine, float roughness) { return albedoIn(0u, cosine, roughness).z; }

float glassAlbedo(float cosine, float roughness, float f0, bool fromInside) {
    vec4 both = albedoBetween(GLASS_SLICES, sqrt(sqrt(f0 / MAX_TABLE_F0)), cosine, roughness);
    return fromInside ? both.y : both.x;
}
