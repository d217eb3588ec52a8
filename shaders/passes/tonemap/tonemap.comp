// From light to the display's bytes.
#include "lib/random.glsl"
#include "passes/exposure/exposure.glsl"
#include "lib/picture.glsl"
#include "passes/bloom/bloom.glsl"
#include "lib/tone_curve.glsl"
#if BLURS
#include "passes/tonemap/motion_blur.glsl"
#define pictureAt blurredAt
#endif

layout(local_size_x = 32, local_size_y = 4) in;

vec3 heatMap(float steps) {
    float heat = 3.0 * saturate(log2(1.0 + steps / 8.0) / 5.0);
    return clamp(vec3(heat - 0.6, heat - 1.6, heat < 1.8 ? 0.7 - abs(heat - 0.7) * 0.7 : heat * 2.5 - 6.5),
                 0.0, 1.0);
}

vec3 encoded(vec4 pixel, ivec2 position) {
    if (tonemap.view == VIEW_NORMALS) return pixel.rgb;
    if (tonemap.view == VIEW_ALBEDO) return linearToSrgb(pixel.rgb);
    if (tonemap.view == VIEW_COST) return heatMap(pixel.r);
    if (tonemap.view == VIEW_DEPTH)
        return vec3(pixel.a / (1.0 + pixel.r / max(pixel.a, 1e-6) * exp2(-metered[0])));
    vec3 light = max(pixel.rgb, 0.0) * exposureScale() + bloomAt(position);
    if (tonemap.isFilmic == 0u) return linearToSrgb(min(light, 1.0));
    float dither = unitFloat(hash(uint(position.y << 16 | position.x))) - 0.5;
    return linearToSrgb(filmic(light)) + 0.98 * dither / 255.0;
}

void main() {
    ivec2 position = ivec2(gl_GlobalInvocationID.xy);
    if (position.x >= picture.size.x || position.y >= picture.size.y) return;
    vec3 color = encoded(pictureAt(position), position + camera.corner);
    display[position.y * picture.size.x + position.x] =
        packUnorm4x8(vec4(tonemap.swapRedBlue != 0u ? color.bgr : color, 1.0));
}
