// Pulls a corner from the tracer's triangles. Merged ones are in place already, and name their own row.
#include "common/math.glsl"
#include "raster/ids.glsl"
#include "raster/view.glsl"

layout(location = 0) flat out vec2 id;
#if CUTOUT
layout(location = 1) out vec2 place;
#endif

void main() {
    uint corner = uint(gl_VertexIndex) % 3u, triangle = fetchDrawnTriangles(uint(gl_VertexIndex) / 3u);
    vec3 position = uintBitsToFloat(fetchTriangles(3u * triangle + corner).xyz);
    uint row;
    if (HAS_INSTANCES) {
        row = fetchDrawnRows(uint(gl_InstanceIndex));
        position = vec4(position, 1.0) * loadInstance(row).matrix;
    } else {
        row = fetchTriangles(3u * triangle + 1u).w;
    }
    id = packId(FIRST_TRIANGLE + triangle, row);
#if CUTOUT
    place = vec2(corner == 1u, corner == 2u);
#endif
    // A corner at (0, 0, 0, 0) leaves its triangle without area.
    gl_Position = isFinite(sum(position)) ? toClip(toView(position)) : vec4(0.0);
}
