// Finds the longest streak of motion blur in each tile.
#include "passes/tonemap/motion_blur.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

const int TAPS = 12; // each way

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(tile, blurTiles()))) return;
    vec2 longest = vec2(0.0);
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
        ivec2 pixel = tile * blur.tile + ivec2(tap % TAPS, tap / TAPS) * blur.tile / TAPS;
        longest = longer(longest, streakAt(min(pixel, picture.size - 1)).reach);
    }
    longestStreaks[tile.y * blurTiles().x + tile.x] = longest;
}
