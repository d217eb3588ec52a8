// Which pixel and sample a path belongs to, and its first ray.
#include "lib/camera.glsl"
#include "lib/random.glsl"
#include "lib/warps.glsl"
#include "lib/geometry/hit.glsl"

// As Layer in engine/renderer/camera.py.
const uint LAYER_WHOLE = 0u, LAYER_SUBJECT = 1u, LAYER_GROUND = 2u, LAYER_BARE_GROUND = 3u;

// Pixels are numbered down the columns of bands of rows, so that neighbouring paths start close together.
ivec2 pixelAt(uint number) {
    uint bandPixels = BAND_ROWS * uint(camera.size.x), band = number / bandPixels,
         within = number - band * bandPixels;
    uint rows = min(BAND_ROWS, uint(camera.size.y) - band * BAND_ROWS), x = within / rows;
    return ivec2(x, band * BAND_ROWS + within - x * rows);
}

// The samples of one pixel are neighbours.
uint pathAt(uint pixelInBatch, uint sampleInBatch) { return pixelInBatch * batch.samples + sampleInBatch; }

ivec2 pixelOf(uint path) { return pixelAt(batch.firstPixel + path / batch.samples) + camera.corner; }

// The moments of a blurred picture share one sequence, though each has a seed of its own for its photons.
Sampler samplerOf(uint path) {
    ivec2 pixel = pixelOf(path);
    return Sampler(hash(uint(pixel.y << 16 | pixel.x) + hash(integrator.seed - camera.samplesBefore)),
                   camera.samplesBefore + batch.firstSample + path % batch.samples);
}

// The width of a pixel's ray at the camera, and its growth a metre.
vec2 pixelCone() {
    float width = pixelWidth(1.0);
    return isOrthographic() ? vec2(width, 0.0) : vec2(0.0, width);
}

Ray cameraRay(uint path) {
    Sampler source = samplerOf(path);
    vec2 onFilm =
        (vec2(pixelOf(path)) + (camera.jitter.x < 0.0 ? stratified(source, FOR_PIXEL, 0u) : camera.jitter)) /
        vec2(camera.wholeSize);
    vec4 onNearPlane = camera.inverseProjection * vec4(2.0 * onFilm.x - 1.0, 1.0 - 2.0 * onFilm.y, -1.0, 1.0);
    vec3 origin = vec3(0.0), direction = vec3(0.0, 0.0, -1.0);
    if (isOrthographic()) origin.xy = onNearPlane.xy;
    else direction.xy = onNearPlane.xy / -onNearPlane.z;
    if (isPanorama()) direction = fromLatLong(onFilm);
    if (camera.aperture > 0.0) {
        vec2 onLens = camera.aperture * toDisc(stratified(source, FOR_LENS, 0u));
        origin.xy += onLens;
        direction.xy -= onLens / camera.focusDistance;
    }
    float perDepth = length(direction);
    return Ray((camera.inverseView * vec4(origin, 1.0)).xyz, camera.near * perDepth,
               mat3(camera.inverseView) * (direction / perDepth), min(camera.far, 1e30) * perDepth);
}

// Whether this layer of a cutout leaves the path black and uncovered: see engine/renderer/cutout.py.
bool isHeldOut(Hit hit) {
    if (batch.depth != 0u || camera.layer == LAYER_WHOLE) return false;
    return isMiss(hit) || (hit.instanceId == camera.groundInstance) == (camera.layer == LAYER_SUBJECT);
}

// Nothing is in the way of the bare ground's light.
Ray withinReach(Ray ray) {
    if (camera.layer == LAYER_BARE_GROUND && batch.depth != 0u) ray.end = ray.start;
    return ray;
}
