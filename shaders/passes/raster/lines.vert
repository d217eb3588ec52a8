// Each segment becomes a quad, as wide lines are an optional feature.
#include "lib/math.glsl"
#include "passes/raster/corners.glsl"
#include "passes/raster/ids.glsl"
#include "passes/raster/view.glsl"

layout(location = 0) flat out vec2 id;

// Moved toward the camera along its ray, so that a line that lies on a surface shows.
vec4 lifted(vec3 position, float pixels) {
    vec3 inView = toView(position);
    float lift =
        min(pixels * pixelWidth(1.0), isOrthographic() ? max(-inView.z - camera.near, 0.0) * 0.5 : 0.02);
    return toClip(isOrthographic() ? inView + vec3(0.0, 0.0, lift) : inView * (1.0 - lift));
}

// Narrows a stretch of the segment to where a value that is linear along it is positive.
void keepPositive(inout vec2 stretch, float atStart, float atEnd) {
    if (atStart < 0.0) stretch.x = max(stretch.x, atEnd < 0.0 ? 2.0 : atStart / (atStart - atEnd));
    else if (atEnd < 0.0) stretch.y = min(stretch.y, atStart / (atStart - atEnd));
}

void main() {
    uint index = uint(gl_VertexIndex) / 6u;
    Segment segment = loadSegment(index);
    segment.width = max(segment.width * raster.lineScale, min(segment.width, 1.0));
    id = packId(LINE, index);
    vec4 a = lifted(segment.start, 2.0 * segment.width), b = lifted(segment.end, 2.0 * segment.width);
    // Clipped here, as an end behind the camera has no place on screen.
    vec2 stretch = vec2(0.0, 1.0), size = vec2(camera.size), margin = 1.0 + 2.0 * segment.width / size;
    for (int axis = 0; axis < 2; axis++) {
        keepPositive(stretch, margin[axis] * a.w - a[axis], margin[axis] * b.w - b[axis]);
        keepPositive(stretch, margin[axis] * a.w + a[axis], margin[axis] * b.w + b[axis]);
    }
    keepPositive(stretch, a.z, b.z);
    keepPositive(stretch, a.w - a.z, b.w - b.z);
    vec4 start = mix(a, b, stretch.x), end = mix(a, b, stretch.y);
    gl_Position = vec4(0.0);
    if (segment.width == 0.0 || stretch.x > stretch.y || min(start.w, end.w) <= 0.0) return;

    vec2 along = unitOr(vec3((end.xy / end.w - start.xy / start.w) * size, 0.0), vec3(1.0, 0.0, 0.0)).xy;
    vec2 corner = 2.0 * quadCorner() - 1.0;
    vec4 point = corner.x < 0.0 ? start : end;
    vec2 shift = (corner.x * along + corner.y * vec2(-along.y, along.x)) * segment.width / size;
    gl_Position = vec4(point.xy / point.w + shift,
                       segment.onTop != 0u ? float(!isOrthographic()) : saturate(point.z / point.w), 1.0);
}
