// GGX and Fresnel terms. Directions are in a frame whose +Z is the normal, and point away from the surface.
#include "lib/warps.glsl"

// Below this a lobe is narrower than floats can evaluate, and is treated as a mirror.
const float MIN_ALPHA = 1e-3;

bool isSmooth(float alpha) { return alpha <= MIN_ALPHA; }

vec2 ggxAlpha(float roughness, float anisotropy) {
    float alpha = square(roughness);
    return max(vec2(mix(alpha, 1.0, square(anisotropy)), alpha), MIN_ALPHA);
}

float ggxDistribution(vec3 h, vec2 alpha) {
    vec3 stretched = vec3(h.xy / alpha, h.z);
    return 1.0 / (PI * alpha.x * alpha.y * square(dot(stretched, stretched)));
}

float smithLambda(vec3 w, vec2 alpha) {
    return 0.5 * (length(vec3(w.xy * alpha, w.z)) / max(abs(w.z), 1e-7) - 1.0);
}

// The height-correlated share of facets visible from `wo` that `wi` sees too (Heitz 2014).
float smithUnshadowed(vec3 wo, vec3 wi, vec2 alpha) {
    float seen = 1.0 + smithLambda(wo, alpha);
    return seen / (seen + smithLambda(wi, alpha));
}

// The pdf of visible normals, over dot(wo, h).
float visibleNormals(vec3 wo, vec3 h, vec2 alpha) {
    return ggxDistribution(h, alpha) / ((1.0 + smithLambda(wo, alpha)) * wo.z);
}

// Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
vec3 sampleVisibleNormal(vec3 wo, vec2 alpha, vec2 u) {
    vec3 stretched = normalize(vec3(wo.xy * alpha, wo.z));
    vec3 h = toCap(u, 1.0 + stretched.z) + stretched;
    return normalize(vec3(h.xy * alpha, max(h.z, 1e-7)));
}

float schlickWeight(float cosine) {
    float x = saturate(1.0 - cosine);
    return square(square(x)) * x;
}

// `eta` is the index beyond the surface over the index before it.
float fresnelDielectric(float cosine, float eta) {
    float beyondSquared = 1.0 - (1.0 - square(cosine)) / square(eta);
    if (beyondSquared <= 0.0) return 1.0;
    float beyond = sqrt(beyondSquared);
    return 0.5 * (square((cosine - eta * beyond) / (cosine + eta * beyond)) +
                  square((eta * cosine - beyond) / (eta * cosine + beyond)));
}

float f0OfIor(float ior) { return square((ior - 1.0) / (ior + 1.0)); }

// Exact Fresnel reflectance, with its head-on value tinted and all of it weighted as KHR_materials_specular
// says.
vec3 glassReflectance(float cosine, float eta, vec3 f0, float specular) {
    float exact = fresnelDielectric(cosine, eta), plain = f0OfIor(eta);
    return exact >= 1.0 ? vec3(1.0)
                        : clamp(specular * (f0 + (1.0 - f0) * (exact - plain) / (1.0 - plain)), 0.0, 1.0);
}

// Estevez and Kulla 2017's distribution with Neubelt and Pettineo 2013's visibility, times the cosine.
float sheenLobe(vec3 wo, vec3 wi, float roughness) {
    float sharpness = 1.0 / max(square(roughness), 0.01);
    float distribution =
        (2.0 + sharpness) * pow(max(1.0 - square(normalize(wo + wi).z), 1e-8), 0.5 * sharpness) / (2.0 * PI);
    return distribution * wi.z / (4.0 * (wo.z + wi.z - wo.z * wi.z));
}
