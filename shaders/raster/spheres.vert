// A rectangle that covers a sphere on screen. The fragment shader finds the exact surface within it.
#include "common/math.glsl"
#include "raster/corners.glsl"
#include "raster/view.glsl"

layout(location = 0) flat out uint row;

void main() {
    row = fetchDrawnRows(uint(gl_InstanceIndex));
    Instance instance = loadInstance(row);
    mat3 axes = transpose(linearPart(instance)) * mat3(frame.inverseView);
    vec3 centre = toView(translation(instance)), reach = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    vec2 corner = 2.0 * quadCorner() - 1.0, onScreen = corner;
    if (isParallel() || centre.z + 1.001 * reach.z < 0.0) {
        vec2 side = centre.xy + corner * vec2(1.0, -1.0) * reach.xy;
        vec4 near = toClip(vec3(side, centre.z + reach.z)), far = toClip(vec3(side, centre.z - reach.z));
        onScreen = corner * min(max(corner * near.xy / near.w, corner * far.xy / far.w), 1.0);
    }
    gl_Position = vec4(onScreen, 0.5, 1.0);
}
