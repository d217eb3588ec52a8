// From light to the display's bytes.
#include "common/random.glsl"
#include "picture/film.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

const float MIDDLE_GRAY = 0.18, METERED_GRAY = 0.25;

// An S-curve that keeps middle gray. The channels leak into each other, so bright colours burn to white.
vec3 filmic(vec3 light) {
    const float contrast = 1.25, shoulder = pow(MIDDLE_GRAY, contrast) * (1.0 / MIDDLE_GRAY - 1.0);
    light = min(light, 1e12);
    float peak = largest(light);
    vec3 exposed = pow(mix(light, vec3(peak), 0.06 * peak / (peak + 2.0)) + 1e-12, vec3(contrast));
    return exposed / (exposed + shoulder);
}

vec3 heatMap(float steps) {
    float heat = 3.0 * saturate(log2(1.0 + steps / 8.0) / 5.0);
    return clamp(vec3(heat - 0.6, heat - 1.6, heat < 1.8 ? 0.7 - abs(heat - 0.7) * 0.7 : heat * 2.5 - 6.5), 0.0, 1.0);
}

vec3 encoded(vec4 pixel, ivec2 position) {
    if (frame.shown == VIEW_NORMALS) return pixel.rgb;
    if (frame.shown == VIEW_ALBEDO) return linearToSrgb(pixel.rgb);
    if (frame.shown == VIEW_COST) return heatMap(pixel.r);
    if (frame.shown == VIEW_DEPTH) return vec3(pixel.a / (1.0 + pixel.r / max(pixel.a, 1e-6) * exp2(-meter[0])));
    vec3 light = max(pixel.rgb, 0.0) * (frame.metering != 0u ? METERED_GRAY * exp2(-meter[0]) : frame.exposure);
    if (frame.toneMap == 0u) return linearToSrgb(min(light, 1.0));
    float dither = unitFloat(hash(uint(position.y << 16 | position.x))) - 0.5;
    return linearToSrgb(filmic(light)) + 0.98 * dither / 255.0;
}

void main() {
    ivec2 position = ivec2(gl_GlobalInvocationID.xy);
    if (position.x >= frame.size.x || position.y >= frame.size.y) return;
    vec3 color = encoded(pictureAt(position), position + frame.corner);
    display[position.y * frame.size.x + position.x] = packUnorm4x8(vec4(frame.swapRedBlue != 0u ? color.bgr : color, 1.0));
}
