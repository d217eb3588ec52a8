// Bloom on a coarse grid. Round 0 collects the light that is too bright to show, and round 1 spreads it.
#include "picture/exposure.glsl"
#include "picture/film.glsl"
#include "picture/glow.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

const float GLOWS_FROM = 1.5, MOST_GLOW = 24.0, STRENGTH = 0.05;

vec3 collected(ivec2 cell) {
    vec3 total = vec3(0.0);
    float scale = exposure();
    for (int y = 0; y < frame.glowCell; y++) {
        for (int x = 0; x < frame.glowCell; x++) {
            vec3 light = scale * pictureAt(min(cell * frame.glowCell + ivec2(x, y), frame.shownSize - 1)).rgb;
            float peak = largest(light);
            if (peak > GLOWS_FROM) total += light * (min(peak - GLOWS_FROM, MOST_GLOW) / peak);
        }
    }
    return total / float(frame.glowCell * frame.glowCell);
}

vec3 spread(ivec2 cell) {
    int reach = glowCells().y / 8 + 1;
    vec4 total = vec4(0.0);
    for (int y = -reach; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++) {
            float away = float(x * x + y * y) / square(float(reach) + 0.5);
            float weight = square(saturate(1.0 - away)) / (1.0 + 30.0 * away);
            total += weight * vec4(imageLoad(glow, clamp(cell + ivec2(x, y), ivec2(0), glowCells() - 1)).rgb, 1.0);
        }
    }
    return STRENGTH * total.rgb / total.a;
}

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, glowCells()))) return;
    if (batch.depth == 0u) imageStore(glow, cell, vec4(collected(cell), 0.0));
    else imageStore(glow, cell + SPREAD_GLOW, vec4(spread(cell), 0.0));
}
