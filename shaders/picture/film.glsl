// The picture so far. Rows that the film has not reached show the smaller preview, enlarged.
#include "interface.glsl"
#include "common/math.glsl"

vec4 previewAt(ivec2 pixel) { return imageLoad(preview, clamp(pixel, ivec2(0), frame.previewSize - 1)); }

vec4 pictureAt(ivec2 pixel) {
    if (pixel.y < frame.filledRows) return imageLoad(film, pixel);
    if (frame.previewSize == frame.size) return previewAt(pixel);
    vec2 position = (vec2(pixel) + 0.5) * vec2(frame.previewSize) / vec2(frame.size) - 0.5, blend = fract(position);
    ivec2 low = ivec2(floor(position));
    return mix(mix(previewAt(low), previewAt(low + ivec2(1, 0)), blend.x),
               mix(previewAt(low + ivec2(0, 1)), previewAt(low + 1), blend.x), blend.y);
}
