// Eases metered[0] toward the log2 of the picture's typical value. Surfaces count far more than sky.
#include "lib/picture.glsl"

const int CELLS = 11, TAPS = 12;

layout(local_size_x = CELLS, local_size_y = CELLS) in;

shared vec2 cells[CELLS * CELLS];

void main() {
    float light = 0.0, weight = 0.0;
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
        vec2 place = (vec2(gl_LocalInvocationID.xy) + (vec2(tap % TAPS, tap / TAPS) + 0.5) / float(TAPS)) /
                     float(CELLS);
        vec4 pixel = pictureAt(ivec2(place * vec2(picture.size)));
        float counts = mix(largest(pixel.rgb) > 0.0 ? 0.002 : 0.0, 1.0, pixel.a);
        light += counts * mix(luminance(pixel.rgb), largest(pixel.rgb), 0.5);
        weight += counts;
    }
    // The mean within a cell is not darkened by noise; the root across cells keeps lamps from ruling.
    cells[gl_LocalInvocationIndex] = weight > 0.0 ? weight * vec2(sqrt(light / weight), 1.0) : vec2(0.0);
    barrier();
    if (gl_LocalInvocationIndex != 0u) return;
    vec2 total = vec2(0.0);
    for (int cell = 0; cell < CELLS * CELLS; cell++) total += cells[cell];
    float measured = total.x > 0.0 ? 2.0 * log2(total.x / total.y) : 0.0;
    if (exposure.adaptation >= 1.0) metered[0] = measured;
    else if (total.x > 0.0) metered[0] = mix(metered[0], measured, exposure.adaptation);
}
