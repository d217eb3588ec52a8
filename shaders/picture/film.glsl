// The picture so far: the film, fading in over a denoised picture if there is one.
// Otherwise, rows that the film has not reached show the smaller preview, enlarged.
#include "interface.glsl"
#include "denoise/packing.glsl"

vec4 previewAt(ivec2 pixel) { return imageLoad(preview, clamp(pixel, ivec2(0), frame.previewSize - 1)); }

vec4 denoisedAt(ivec2 pixel) {
    uvec4 words = imageLoad(layers, ivec3(pixel, frame.shownLayer));
    vec4 denoised = vec4(unpackColor(words.xy), float(words.w & 1u));
    if (frame.filmShare == 0.0) return denoised;
    return frame.filmShare < 1.0 ? mix(denoised, imageLoad(film, pixel), frame.filmShare) : imageLoad(film, pixel);
}

// The light, and the share of the pixel that shows a surface.
vec4 pictureAt(ivec2 pixel) {
    if (frame.shownLayer >= 0) return denoisedAt(pixel);
    if (pixel.y < frame.filledRows) return imageLoad(film, pixel);
    if (frame.previewSize == frame.shownSize) return previewAt(pixel);
    vec2 position = (vec2(pixel) + 0.5) * vec2(frame.previewSize) / vec2(frame.shownSize) - 0.5, blend = fract(position);
    ivec2 low = ivec2(floor(position));
    return mix(mix(previewAt(low), previewAt(low + ivec2(1, 0)), blend.x),
               mix(previewAt(low + ivec2(0, 1)), previewAt(low + 1), blend.x), blend.y);
}
