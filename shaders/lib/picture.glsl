// The picture so far: the film, fading in over a denoised picture if there is one.
// Otherwise, rows that the film has not reached show the smaller preview, enlarged.
#include "lib/packing.glsl"

vec4 filmAt(ivec2 pixel) { return imageLoad(filmImage, ivec3(pixel, FILM_LAYER)); }

vec4 previewAt(ivec2 pixel) {
    return imageLoad(filmImage, ivec3(clamp(pixel, ivec2(0), picture.previewSize - 1), PREVIEW_LAYER));
}

vec4 denoisedAt(ivec2 pixel) {
    uvec4 words = imageLoad(taaImage, ivec3(pixel, picture.denoisedLayer));
    vec4 denoised = vec4(unpackColor(words.xy), float(words.w & 1u));
    if (picture.filmShare == 0.0) return denoised;
    return picture.filmShare < 1.0 ? mix(denoised, filmAt(pixel), picture.filmShare) : filmAt(pixel);
}

// The light, and the share of the pixel that shows a surface.
vec4 pictureAt(ivec2 pixel) {
    if (picture.denoisedLayer >= 0) return denoisedAt(pixel);
    if (pixel.y < picture.filledRows) return filmAt(pixel);
    if (picture.previewSize == picture.size) return previewAt(pixel);
    vec2 position = (vec2(pixel) + 0.5) * vec2(picture.previewSize) / vec2(picture.size) - 0.5,
         blend = fract(position);
    ivec2 low = ivec2(floor(position));
    return mix(mix(previewAt(low), previewAt(low + ivec2(1, 0)), blend.x),
               mix(previewAt(low + ivec2(0, 1)), previewAt(low + 1), blend.x), blend.y);
}
