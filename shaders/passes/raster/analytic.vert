// A rectangle that covers an analytic primitive on screen. The fragment shader finds the exact surface within
// it.
#include "passes/raster/corners.glsl"
#include "passes/raster/view.glsl"
#include "primitives/primitive.glsl"

layout(location = 0) flat out uint instanceId;

void main() {
    instanceId = fetchDrawnRows(uint(gl_InstanceIndex));
    Instance instance = loadInstance(instanceId);
    mat3 axes = transpose(linearPart(instance)) * mat3(camera.inverseView);
    vec3 centre = toView(translation(instance)), reach = analyticReach(DRAWN_KIND, axes);
    vec2 corner = 2.0 * quadCorner() - 1.0, onScreen = corner;
    if (isOrthographic() || centre.z + 1.001 * reach.z < 0.0) {
        vec2 side = centre.xy + corner * vec2(1.0, -1.0) * reach.xy;
        vec4 near = toClip(vec3(side, centre.z + reach.z)), far = toClip(vec3(side, centre.z - reach.z));
        onScreen = corner * min(max(corner * near.xy / near.w, corner * far.xy / far.w), 1.0);
    }
    gl_Position = vec4(onScreen, 0.5, 1.0);
}
