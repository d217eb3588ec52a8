// Path guiding: diffuse bounces go more often where light has come from before (after Mueller et al. 2017).
// A cell of a hashed grid holds a density over the unit square that cosine sampling starts from. So the
// cosine needs no learning, samples stay stratified, and a cell that has learned nothing samples as the BSDF
// does.
#define HAS_GUIDES
#include "lib/camera.glsl"
#include "lib/random.glsl"
#include "lib/warps.glsl"
#include "passes/guiding/tables.glsl"
#include "passes/pathtrace/path.glsl"

const float DEEPER_CELL_GROWTH = 2.0; // bounced rays are spread more thinly than the camera's

// Cells that share a slot only guide each other worse, so slots need no keys.
uint guideAt(vec3 position, vec3 normal) {
    if (!isGuided) return NONE;
    float wanted = integrator.guideCellPixels * pixelWidth(distance(position, eye()));
    if (batch.depth > 0u) wanted *= DEEPER_CELL_GROWTH;
    float size = uintBitsToFloat(floatBitsToUint(wanted) & 0x7f800000u);
    uvec3 cell = gridCell(position, size), facing = uvec3(normal + 1.5);
    uint key = hash(floatBitsToUint(size) | facing.x << 6 | facing.y << 3 | facing.z);
    return hash(hash(hash(key + cell.x) + cell.y) + cell.z) & integrator.guideSlots - 1u;
}

// Unlike basisAround, it does not flip within a cell.
mat3 guideAxes(vec3 normal) {
    vec3 tangent = normalize(cross(normal, abs(normal.y) > 0.5 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0)));
    return mat3(tangent, cross(normal, tangent), normal);
}

// The column and the row from which cosine sampling gives a direction.
uvec2 binOf(vec3 normal, vec3 direction) {
    return uvec2(float(GUIDE_SIDE) * clamp(fromDisc((direction * guideAxes(normal)).xy), 0.0, BELOW_ONE));
}

float shareOf(Cdf cdf, uint bin) {
    vec4 first = vec4(equal(uvec4(0u, 1u, 2u, 3u), uvec4(bin))),
         last = vec4(equal(uvec4(4u, 5u, 6u, 7u), uvec4(bin)));
    return dot(first, cdf.low - vec4(0.0, cdf.low.xyz)) + dot(last, cdf.high - vec4(cdf.low.w, cdf.high.xyz));
}

// A position in bins. It keeps clear of their edges, so that binOf finds the same bin again.
float invert(Cdf cdf, float u) {
    vec4 first = step(cdf.low, vec4(u)), last = step(cdf.high, vec4(u));
    vec4 below = max(first * cdf.low, last * cdf.high), above = min(first + cdf.low, last + cdf.high);
    float start = max(largest(below.xyz), below.w), stop = min(min(above.x, above.y), min(above.z, above.w));
    return dot(first + last, vec4(1.0)) + clamp((u - start) / (stop - start), 1e-3, 1.0 - 1e-3);
}

// How much likelier a direction is than by the cosine alone.
float guideGain(uint guide, vec3 normal, vec3 direction) {
    if (WRITES_GBUFFER || guide == NONE) return 1.0;
    uvec2 bin = binOf(normal, direction);
    return float(GUIDE_BINS) * shareOf(loadCdf(guide, OF_ROWS), bin.y) *
           shareOf(loadCdf(guide, bin.y), bin.x);
}

vec3 sampleDiffuse(uint guide, mat3 axes, vec2 u) {
    if (!WRITES_GBUFFER && guide != NONE) {
        u.y = invert(loadCdf(guide, OF_ROWS), u.y);
        u = vec2(invert(loadCdf(guide, uint(u.y)), u.x), u.y) / float(GUIDE_SIDE);
    }
    // Also once guiding has stopped, or earlier samples and later ones would not be stratified together.
    if (!WRITES_GBUFFER && integrator.guideSlots != 0u) axes = guideAxes(axes[2]);
    return axes * toCosineHemisphere(u);
}
