// For kernels that work on pictures.
#extension GL_EXT_control_flow_attributes : require

bool isWithin(ivec2 pixel, ivec2 size) {
    return uint(pixel.x) < uint(size.x) && uint(pixel.y) < uint(size.y);
}

// Catmull and Rom's cubic, sharpened without shifting anything, as each frame resamples a history again.
vec4 cubicWeights(float t, float sharpening) {
    float s = 1.0 - t;
    return vec4(0.0, s, t, 0.0) + (0.5 + sharpening) * s * t * vec4(-s, 2.0 - 3.0 * t, 3.0 * t - 1.0, -t);
}
