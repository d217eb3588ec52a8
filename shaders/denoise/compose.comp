// Puts the signals back together. Each pixel takes the motion of whichever surface gives it the most light.
#include "denoise/layers.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

void main() {
    ivec2 pixel = ownPixel(1u);
    if (!isWithin(pixel, frame.size)) return;
    uvec4 seen = fetch(COLORS, pixel);
    vec3 color = unpackColor(seen.xy);
    vec2 strengths = unpackPair(seen.w), depths = vec2(0.0); // of the base and of the gloss
    uvec2 backs = uvec2(0u);
    [[unroll]] for (uint signal = 0u; signal < SIGNALS; signal++) {
        Light light = unpackLight(fetch(layerOf(signal, (batch.depth & 1u) == 0u ? LIGHT : SPARE), pixel));
        if (light.depth == 0.0) continue;
        uvec4 motion = fetch(layerOf(signal, MOTION), pixel);
        vec3 tinted = light.color * unpackMotion(motion).tint;
        color += tinted;
        if (isGloss(signal)) {
            strengths.y += luminance(tinted);
            depths.y = abs(light.depth);
            backs.y = motion.z;
        } else if (!isHaze(signal)) {
            strengths.x += luminance(tinted);
            depths.x = abs(light.depth);
            backs.x = motion.z;
        }
    }
    bool followsGloss = depths.y > 0.0 && strengths.y > strengths.x;
    store(COLORS, pixel, uvec4(packColor(color), followsGloss ? backs.y : backs.x, packPair(followsGloss ? depths.y : depths.x, unpackPair(seen.z).x)));
}
