// Integrates the albedo tables into `tabulated`. scripts/build-shaders runs this and stores the result.
#include "lib/random.glsl"
#include "lib/materials/albedo_layout.glsl"
#include "lib/materials/microfacets.glsl"

layout(local_size_x = GROUP_SIZE) in;

const uint POINTS = 4096u;

vec2 reflected(vec3 wo, vec2 alpha, vec2 u) {
    vec3 h = sampleVisibleNormal(wo, alpha, u), wi = reflect(-wo, h);
    return wi.z > 0.0 ? smithUnshadowed(wo, wi, alpha) * vec2(1.0, schlickWeight(dot(wo, h))) : vec2(0.0);
}

float throughGlass(vec3 wo, vec2 alpha, float eta, vec2 u) {
    vec3 h = sampleVisibleNormal(wo, alpha, u), wi = refract(-wo, h, 1.0 / eta);
    float refracted = wi.z < 0.0 ? smithUnshadowed(wo, wi, alpha) : 0.0;
    return mix(refracted, reflected(wo, alpha, u).x, fresnelDielectric(dot(wo, h), eta));
}

vec4 integrand(uint slice, float cosine, float roughness, vec2 u) {
    float sine = safeSqrt(1.0 - square(cosine));
    float along = float((slice - GLASS_SLICES) % ALBEDO_SLICES) / float(ALBEDO_SLICES - 1u);
    vec3 wo = vec3(sine, 0.0, cosine);
    vec2 alpha = ggxAlpha(roughness, slice < STRETCHED_SLICES ? 0.0 : along);
    if (slice == 0u)
        return vec4(reflected(wo, alpha, u), 2.0 * PI * sheenLobe(wo, toCap(u, 1.0), roughness), 0.0);
    if (slice < STRETCHED_SLICES) {
        float root = sqrt(MAX_TABLE_F0) * square(along), ior = max((1.0 + root) / (1.0 - root), 1.001);
        return vec4(throughGlass(wo, alpha, ior, u), throughGlass(wo, alpha, 1.0 / ior, u), 0.0, 0.0);
    }
    vec4 columns;
    for (int column = 0; column < 4; column++) {
        float azimuth = PI / 6.0 * float(column);
        vec2 both = reflected(vec3(sine * cos(azimuth), sine * sin(azimuth), cosine), alpha, u);
        columns[column] = slice < STRETCHED_SCHLICK_SLICES ? both.x : both.y;
    }
    return columns;
}

void main() {
    uint index = gl_GlobalInvocationID.x, slice = index / (ALBEDO_CELLS * ALBEDO_CELLS);
    vec2 cell = vec2(uvec2(index, index / ALBEDO_CELLS) % ALBEDO_CELLS) / float(ALBEDO_CELLS - 1u);
    vec4 total = vec4(0.0);
    for (uint point = 0u; point < POINTS; point++) {
        total += integrand(slice, max(square(cell.x), 1e-4), cell.y,
                           stratified(Sampler(0u, point), FOR_BOUNCE, 0u));
    }
    for (uint column = 0u; column < 4u; column++)
        tabulated[4u * index + column] = total[column] / float(POINTS);
}
