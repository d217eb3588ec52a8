// Pulls a corner from the tracer's triangles. Merged ones are in place already, and name their own instance.
#include "passes/raster/ids.glsl"
#include "passes/raster/view.glsl"
#include "primitives/triangle.glsl"

layout(location = 0) flat out vec2 id;
#if CUTOUT
layout(location = 1) out vec2 place;
#endif

const float SNAPPING = 1.0 / 16.0; // of a pixel: the coarsest grid that Vulkan lets corners snap to

// Sets a back face a little deeper, so that of two coincident faces the one that faces the camera shows.
float backFaceDepth(vec4 clip, vec3 inView, vec3 normal, vec3 position) {
    float facing = dot(normal, isOrthographic() ? vec3(0.0, 0.0, -1.0) : inView / length(inView));
    if (facing <= 0.0) return clip.z;
    float slope = min(1.0 / facing, 64.0);
    float error =
        SNAPPING * pixelWidth(abs(inView.z)) + SAFETY * (largest(abs(position)) + largest(abs(inView)));
    // In perspective, depth falls with the distance.
    return isOrthographic() ? clip.z - raster.toClip[2].z * slope * error
                            : clip.z / (1.0 + slope * error / length(inView));
}

void main() {
    uint corner = uint(gl_VertexIndex) % 3u, index = fetchDrawnTriangles(uint(gl_VertexIndex) / 3u);
    uint row = HAS_INSTANCES ? fetchDrawnRows(uint(gl_InstanceIndex)) : 0u;
    if ((row & SHIFTED) != 0u) { // a posed copy, which has triangles of its own
        index += fetchDrawnRows((row ^ SHIFTED) + 1u);
        row = fetchDrawnRows(row ^ SHIFTED);
    }
    Triangle triangle = loadTriangle(index);
    vec3 position = corner == 0u   ? triangle.corners[0]
                    : corner == 1u ? triangle.corners[1]
                                   : triangle.corners[2];
    vec3 normal = triangle.isReversed ? -windingNormal(triangle.corners) : windingNormal(triangle.corners);
    if (HAS_INSTANCES) {
        triangle.instanceId = row;
        Instance instance = loadInstance(triangle.instanceId);
        position = vec4(position, 1.0) * instance.matrix;
        normal = normal * inverseOf(linearPart(instance));
    }
    id = packId(FIRST_TRIANGLE + index, triangle.instanceId);
#if CUTOUT
    place = vec2(corner == 1u, corner == 2u);
#endif
    vec3 inView = toView(position);
    gl_Position = toClip(inView);
    if (SHOWS_BACKS)
        gl_Position.z = backFaceDepth(gl_Position, inView,
                                      unitOr(normal, vec3(0.0)) * mat3(camera.inverseView), position);
    // A corner at (0, 0, 0, 0) leaves its triangle without area.
    if (!isFinite(sum(position))) gl_Position = vec4(0.0);
}
