// Copies the picture's light, before exposure, as three floats a pixel.
#include "lib/picture.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, picture.size))) return;
    vec3 light = pictureAt(pixel).rgb;
    int at = 3 * (pixel.y * picture.size.x + pixel.x);
    linear[at] = light.r;
    linear[at + 1] = light.g;
    linear[at + 2] = light.b;
}
