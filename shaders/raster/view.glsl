// The camera as the raster shaders see it: a pinhole, whatever its aperture.
#include "raster/interface.glsl"
#include "geometry/hit.glsl"

bool isParallel() { return frame.projection[2][3] == 0.0; }

vec3 eye() { return frame.inverseView[3].xyz; }

// The camera's place is subtracted before the turn, which keeps the digits of what is close to it.
vec3 toView(vec3 position) { return (position - eye()) * mat3(frame.inverseView); }

vec4 toClip(vec3 inView) { return raster.toClip * vec4(inView, 1.0); }

// A pixel's width at a depth.
float pixelWidth(float depth) {
    return 2.0 * (isParallel() ? 1.0 : depth) / (frame.projection[1][1] * float(frame.wholeSize.y));
}

Ray rayThrough(vec2 pixel) {
    vec2 onFilm = (pixel + vec2(frame.corner)) / vec2(frame.wholeSize);
    vec2 across = vec2(2.0 * onFilm.x - 1.0, 1.0 - 2.0 * onFilm.y) / vec2(frame.projection[0][0], frame.projection[1][1]);
    vec3 origin = isParallel() ? vec3(across, 0.0) : vec3(0.0), direction = vec3(isParallel() ? vec2(0.0) : across, -1.0);
    float perDepth = length(direction);
    return Ray(eye() + mat3(frame.inverseView) * origin, frame.near * perDepth,
               mat3(frame.inverseView) * (direction / perDepth), frame.far * perDepth);
}
