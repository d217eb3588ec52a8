// Spreads some of the collected light over an eighth of the picture's height.
#include "lib/math.glsl"
#include "passes/bloom/bloom.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

const float STRENGTH = 0.05;

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, bloomCells()))) return;
    int reach = bloomCells().y / 8 + 1;
    vec4 total = vec4(0.0);
    for (int y = -reach; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++) {
            float away = float(x * x + y * y) / square(float(reach) + 0.5);
            float weight = square(saturate(1.0 - away)) / (1.0 + 30.0 * away);
            ivec2 other = clamp(cell + ivec2(x, y), ivec2(0), bloomCells() - 1);
            total += weight * vec4(imageLoad(bloomImage, ivec3(other, THRESHOLDED)).rgb, 1.0);
        }
    }
    imageStore(bloomImage, ivec3(cell, BLURRED), vec4(STRENGTH * total.rgb / total.a, 0.0));
}
