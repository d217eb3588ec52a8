// The sky: a gradient, or a map. engine/renderer/sky_tables.py writes the map: a texel a pixel, with its
// colour and the running share of its row, then the running share of the rows.
#include "lights/light_sample.glsl"

vec4 skyTexel(int x, int y) { return uintBitsToFloat(fetchSkyMap(uint(y * frame.skySize.x + x))); }

vec2 skyUv(vec3 direction) {
    vec2 uv = toLatLong(direction);
    return vec2(fract(uv.x + frame.skyTurn), uv.y);
}

vec3 skyMapAt(vec2 uv) {
    vec2 position = uv * vec2(frame.skySize) - 0.5, blend = fract(position);
    ivec2 low = ivec2(floor(position)), last = frame.skySize - 1;
    int left = low.x < 0 ? last.x : low.x, right = low.x >= last.x ? 0 : low.x + 1;
    int top = clamp(low.y, 0, last.y), bottom = clamp(low.y + 1, 0, last.y);
    return frame.skyTop * mix(mix(skyTexel(left, top).rgb, skyTexel(right, top).rgb, blend.x),
                              mix(skyTexel(left, bottom).rgb, skyTexel(right, bottom).rgb, blend.x), blend.y);
}

vec3 skyRadiance(vec3 direction) {
    return HAS_SKY_MAP && frame.skySize.x > 0 ? skyMapAt(skyUv(direction)) : mix(frame.skyBottom, frame.skyTop, 0.5 + 0.5 * direction.y);
}

// The running share before and after one entry of a row; the row past the last holds the rows' own.
vec2 shareAround(int index, int row) { return vec2(index > 0 ? skyTexel(index - 1, row).w : 0.0, skyTexel(index, row).w); }

// Returns a position along the row in entries, and multiplies `chance` by that entry's.
float searchShares(float u, int row, int count, inout float chance) {
    int low = 0, high = count - 1;
    while (low < high) {
        int middle = (low + high) >> 1;
        if (skyTexel(middle, row).w <= u) low = middle + 1;
        else high = middle;
    }
    vec2 shares = shareAround(low, row);
    chance *= shares.y - shares.x;
    return float(low) + min((u - shares.x) / (shares.y - shares.x), 0.999);
}

float perSolidAngle(float pixelChance, float v) {
    return frame.skyChance * pixelChance * float(frame.skySize.x * frame.skySize.y) / (2.0 * PI * PI * max(sin(PI * v), 1e-6));
}

float skyDensity(vec3 direction) {
    if (!HAS_SKY_MAP || frame.skyChance == 0.0) return 0.0;
    vec2 uv = skyUv(direction);
    ivec2 pixel = min(ivec2(uv * vec2(frame.skySize)), frame.skySize - 1);
    vec2 rows = shareAround(pixel.y, frame.skySize.y), columns = shareAround(pixel.x, pixel.y);
    return perSolidAngle((rows.y - rows.x) * (columns.y - columns.x), uv.y);
}

LightSample sampleSky(vec2 u) {
    float chance = 1.0, y = searchShares(u.y, frame.skySize.y, frame.skySize.y, chance);
    vec2 uv = vec2(searchShares(u.x, int(y), frame.skySize.x, chance), y) / vec2(frame.skySize);
    float density = perSolidAngle(chance, uv.y);
    if (!(density > 0.0)) return NO_LIGHT;
    return LightSample(fromLatLong(vec2(uv.x - frame.skyTurn, uv.y)), INFINITE, skyMapAt(uv) / density, density);
}
