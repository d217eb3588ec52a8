// Copies the linear picture, as it would be shown, to `preview`.
#include "picture/film.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, frame.shownSize))) imageStore(preview, pixel, pictureAt(pixel));
}
