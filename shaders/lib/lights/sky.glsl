// The sky: a gradient, or an environment map. engine/renderer/gpu_scene/sky.py writes the map: a texel a
// pixel, with its colour and the running share of its row, then a texel a row, with its pdf per weight, the
// two numbers that turn brightness into weight, and the running share of the rows.
#include "lib/lights/light_sample.glsl"

vec4 skyTexel(int x, int y) { return uintBitsToFloat(fetchSkyMap(uint(y * scene.skySize.x + x))); }

vec2 skyUv(vec3 direction) {
    vec2 uv = toLatLong(direction);
    return vec2(fract(uv.x + scene.skyTurn), uv.y);
}

// The four pixels around a point: left and right, in the upper row and then the lower.
struct SkyPatch {
    mat4x3 colors;
    vec4 shares;
    ivec2 rows;
};

SkyPatch skyPatchAt(vec2 uv) {
    vec2 position = uv * vec2(scene.skySize) - 0.5, blend = fract(position);
    ivec2 low = ivec2(floor(position)), last = scene.skySize - 1;
    int left = low.x < 0 ? last.x : min(low.x, last.x), right = low.x >= last.x ? 0 : max(low.x + 1, 0);
    ivec2 rows = clamp(ivec2(low.y, low.y + 1), 0, last.y);
    mat4x3 colors = mat4x3(skyTexel(left, rows.x).rgb, skyTexel(right, rows.x).rgb,
                           skyTexel(left, rows.y).rgb, skyTexel(right, rows.y).rgb);
    vec2 across = vec2(1.0 - blend.x, blend.x);
    return SkyPatch(colors, vec4(across * (1.0 - blend.y), across * blend.y), rows);
}

vec3 skyMapAt(vec2 uv) {
    SkyPatch around = skyPatchAt(uv);
    return scene.skyTop * (around.colors * around.shares);
}

vec3 skyRadiance(vec3 direction) {
    return HAS_SKY_MAP && scene.skySize.x > 0 ? skyMapAt(skyUv(direction))
                                              : mix(scene.skyBottom, scene.skyTop, 0.5 + 0.5 * direction.y);
}

// A position along a row, in entries. It is spread about the chosen entry as filtering spreads that entry's
// light, so the pdf follows the picture exactly, even beside a sun of one pixel.
float searchShares(float u, int row, int count, out int chosen) {
    int low = 0, high = count - 1;
    while (low < high) {
        int middle = (low + high) >> 1;
        if (skyTexel(middle, row).w <= u) low = middle + 1;
        else high = middle;
    }
    chosen = low;
    float before = low > 0 ? skyTexel(low - 1, row).w : 0.0;
    float even = 2.0 * (u - before) / (skyTexel(low, row).w - before) - 1.0;
    return float(low) + 0.5 + sign(even) * (1.0 - sqrt(max(1.0 - abs(even), 1e-4)));
}

float skyPdfAt(vec2 uv) {
    SkyPatch around = skyPatchAt(uv);
    vec4 upper = skyTexel(around.rows.x, scene.skySize.y), lower = skyTexel(around.rows.y, scene.skySize.y);
    vec4 brightness = vec3(1.0) * around.colors, weights = max(brightness - upper.y, upper.z * brightness);
    return scene.skyProbability * dot(weights * around.shares, vec4(upper.xx, lower.xx)) /
           max(sin(PI * uv.y), 1e-6);
}

float skyPdf(vec3 direction) {
    return HAS_SKY_MAP && scene.skyProbability > 0.0 ? skyPdfAt(skyUv(direction)) : 0.0;
}

LightSample sampleSky(vec2 u) {
    int row, column;
    float y = searchShares(u.y, scene.skySize.y, scene.skySize.y, row);
    vec2 uv = vec2(searchShares(u.x, row, scene.skySize.x, column), y) / vec2(scene.skySize);
    uv = vec2(fract(uv.x), min(abs(uv.y), 2.0 - uv.y)); // around the seam, and back from the poles
    float pdf = skyPdfAt(uv);
    if (!(pdf > 0.0)) return NO_LIGHT;
    return LightSample(fromLatLong(vec2(uv.x - scene.skyTurn, uv.y)), INFINITE, skyMapAt(uv) / pdf, pdf,
                       NONE);
}
