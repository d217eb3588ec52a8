// The bloom's grid. The upper half of `glow` holds the light as collected, and the lower half as spread.
#include "interface.glsl"

const ivec2 SPREAD_GLOW = ivec2(0, GLOW_ROWS);

ivec2 glowCells() { return (frame.shownSize + frame.glowCell - 1) / frame.glowCell; }

vec3 glowAt(ivec2 pixel) {
    vec2 place = max((vec2(pixel) + 0.5) / float(frame.glowCell) - 0.5, 0.0), blend = fract(place);
    ivec2 low = ivec2(place) + SPREAD_GLOW, high = min(ivec2(place) + 1, glowCells() - 1) + SPREAD_GLOW;
    return mix(mix(imageLoad(glow, low).rgb, imageLoad(glow, ivec2(high.x, low.y)).rgb, blend.x),
               mix(imageLoad(glow, ivec2(low.x, high.y)).rgb, imageLoad(glow, high).rgb, blend.x), blend.y);
}
