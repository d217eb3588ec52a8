// What follows from the camera's uniforms.

bool isOrthographic() { return camera.projection[2][3] == 0.0; }

vec3 eye() { return camera.inverseView[3].xyz; }

// A pixel's width at a depth.
float pixelWidth(float depth) {
    return 2.0 * (isOrthographic() ? 1.0 : depth) / (camera.projection[1][1] * float(camera.wholeSize.y));
}

// Where this frame's jittered ray through a pixel is at a depth, in the camera's space.
vec3 viewPoint(ivec2 pixel, float depth) {
    vec2 across =
        ((vec2(pixel + camera.corner) + camera.jitter) / vec2(camera.wholeSize) - 0.5) * camera.extent;
    return vec3(across * (isOrthographic() ? 1.0 : depth), -depth);
}
