// The camera as the raster shaders see it: a pinhole, whatever its aperture.
#include "lib/camera.glsl"
#include "lib/geometry/hit.glsl"

// The camera's place is subtracted before the turn, which keeps the digits of what is close to it.
vec3 toView(vec3 position) { return (position - eye()) * mat3(camera.inverseView); }

vec4 toClip(vec3 inView) { return raster.toClip * vec4(inView, 1.0); }

Ray rayThrough(vec2 pixel) {
    vec2 onFilm = (pixel + vec2(camera.corner)) / vec2(camera.wholeSize);
    vec2 across = vec2(2.0 * onFilm.x - 1.0, 1.0 - 2.0 * onFilm.y) /
                  vec2(camera.projection[0][0], camera.projection[1][1]);
    vec3 origin = isOrthographic() ? vec3(across, 0.0) : vec3(0.0),
         direction = vec3(isOrthographic() ? vec2(0.0) : across, -1.0);
    float perDepth = length(direction);
    return Ray(eye() + mat3(camera.inverseView) * origin, camera.near * perDepth,
               mat3(camera.inverseView) * (direction / perDepth), camera.far * perDepth);
}
