// Where what a pixel shows was a frame ago.
#include "passes/pathtrace/denoiser_inputs.glsl"
#include "passes/pathtrace/gbuffer.glsl"

float depthPerDistance(ivec2 pixel) { return isOrthographic() ? 1.0 : 1.0 / length(viewPoint(pixel, 1.0)); }

// Both in the camera's space: as it is, and as it was.
vec3 pointBefore(GBufferSample gbuffer, vec3 point) {
    return (integrator.temporal.toPrevious * vec4(point + mat3(camera.view) * gbuffer.shift, 1.0)).xyz;
}

Motion motionOf(GBufferSample gbuffer, ivec2 pixel) {
    vec3 albedo = unpackFour(packFour(gbuffer.albedo, 0.0)).rgb;
    if (integrator.temporal.stillFrames > 0u) return Motion(albedo, vec2(0.0), 1.0);
    vec3 point = viewPoint(pixel, gbuffer.anchor * depthPerDistance(pixel)),
         before = pointBefore(gbuffer, point);
    vec2 then = before.xy / integrator.temporal.previousExtent, now = point.xy / camera.extent;
    if (!isOrthographic()) {
        then /= -before.z;
        now /= -point.z;
    }
    bool wasAhead = before.z < 0.0 && isFinite(then.x + then.y + now.x + now.y);
    return Motion(albedo, wasAhead ? then - now : vec2(2.0), before.z / point.z);
}
