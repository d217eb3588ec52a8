// Collects the light in each cell that is too bright to show.
#include "lib/picture.glsl"
#include "passes/bloom/bloom.glsl"
#include "passes/exposure/exposure.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

const float THRESHOLD = 1.5, BRIGHTEST = 24.0;

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, bloomCells()))) return;
    vec3 total = vec3(0.0);
    float scale = exposureScale();
    for (int y = 0; y < bloom.cell; y++) {
        for (int x = 0; x < bloom.cell; x++) {
            vec3 light = scale * pictureAt(min(cell * bloom.cell + ivec2(x, y), picture.size - 1)).rgb;
            float peak = largest(light);
            if (peak > THRESHOLD) total += light * (min(peak - THRESHOLD, BRIGHTEST) / peak);
        }
    }
    imageStore(bloomImage, ivec3(cell, THRESHOLDED), vec4(total / float(bloom.cell * bloom.cell), 0.0));
}
