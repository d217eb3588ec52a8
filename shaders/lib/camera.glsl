// What follows from the camera's uniforms.
#include "lib/math.glsl"

bool isOrthographic() { return camera.projection[2][3] == 0.0; }

bool isPanorama() { return camera.isPanorama != 0u; }

vec3 eye() { return camera.inverseView[3].xyz; }

// A pixel's width at a depth.
float pixelWidth(float depth) {
    return 2.0 * (isOrthographic() ? 1.0 : depth) / (camera.projection[1][1] * float(camera.wholeSize.y));
}

vec2 jitteredOnFilm(ivec2 pixel) {
    return (vec2(pixel + camera.corner) + camera.jitter) / vec2(camera.wholeSize);
}

// Where this frame's jittered ray through a pixel is at a depth, in the camera's space.
// Each pixel of a panorama has a space of its own, which looks along its ray.
vec3 viewPoint(ivec2 pixel, float depth) {
    vec2 across = isPanorama() ? vec2(0.0) : (jitteredOnFilm(pixel) - 0.5) * camera.extent;
    return vec3(across * (isOrthographic() ? 1.0 : depth), -depth);
}

// A direction of the world, in that space.
vec3 viewDirection(ivec2 pixel, vec3 direction) {
    direction = mat3(camera.view) * direction;
    if (!isPanorama()) return direction;
    vec2 uv = jitteredOnFilm(pixel);
    vec3 right = fromLatLong(vec2(uv.x + 0.25, 0.5)), back = -fromLatLong(uv);
    // Pixels narrow toward the poles, and so does the slope across one.
    return direction * mat3(right * sin(PI * uv.y), cross(back, right), back);
}
