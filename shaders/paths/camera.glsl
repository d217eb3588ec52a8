// Which pixel and sample a path belongs to, and its first ray.
#include "common/random.glsl"
#include "common/warps.glsl"
#include "geometry/hit.glsl"

// Pixels are numbered down the columns of bands of rows, so that neighbouring paths start close together.
ivec2 pixelAt(uint number) {
    uint bandPixels = BAND_ROWS * uint(frame.size.x), band = number / bandPixels, within = number - band * bandPixels;
    uint rows = min(BAND_ROWS, uint(frame.size.y) - band * BAND_ROWS), x = within / rows;
    return ivec2(x, band * BAND_ROWS + within - x * rows);
}

// The samples of one pixel are neighbours.
uint pathAt(uint pixelInBatch, uint sampleInBatch) { return pixelInBatch * batch.samples + sampleInBatch; }

ivec2 pixelOf(uint path) { return pixelAt(batch.firstPixel + path / batch.samples) + frame.corner; }

Sampler samplerOf(uint path) {
    ivec2 pixel = pixelOf(path);
    return Sampler(hash(uint(pixel.y << 16 | pixel.x) + hash(frame.seed)), batch.firstSample + path % batch.samples);
}

bool isOrthographic() { return frame.projection[2][3] == 0.0; }

// The width of a pixel's ray at the camera, and its growth a metre.
vec2 pixelCone() {
    float width = 2.0 / (frame.projection[1][1] * float(frame.wholeSize.y));
    return isOrthographic() ? vec2(width, 0.0) : vec2(0.0, width);
}

Ray cameraRay(uint path) {
    Sampler source = samplerOf(path);
    vec2 onFilm = (vec2(pixelOf(path)) + (frame.jitter.x < 0.0 ? stratified(source, FOR_PIXEL, 0u) : frame.jitter)) / vec2(frame.wholeSize);
    vec4 onNearPlane = frame.inverseProjection * vec4(2.0 * onFilm.x - 1.0, 1.0 - 2.0 * onFilm.y, -1.0, 1.0);
    vec3 origin = vec3(0.0), direction = vec3(0.0, 0.0, -1.0);
    if (isOrthographic()) origin.xy = onNearPlane.xy;
    else direction.xy = onNearPlane.xy / -onNearPlane.z;
    if (frame.aperture > 0.0) {
        vec2 onLens = frame.aperture * toDisc(stratified(source, FOR_LENS, 0u));
        origin.xy += onLens;
        direction.xy -= onLens / frame.focusDistance;
    }
    float perDepth = length(direction);
    return Ray((frame.inverseView * vec4(origin, 1.0)).xyz, frame.near * perDepth,
               mat3(frame.inverseView) * (direction / perDepth), min(frame.far, 1e30) * perDepth);
}
